// The parts of a report that say how the runtime ran a model, without
// statistics.

#ifndef OPSCOPE_PROFILING_PLAN_DESCRIPTION_H_
#define OPSCOPE_PROFILING_PLAN_DESCRIPTION_H_

#include "opscope/profiling/plan.h"
#include "opscope/report/schema.h"

namespace opscope::profiling {

// The report's model with that fingerprint, which is added if need be.
report::ModelT& ModelOf(uint64_t fingerprint, report::ReportT& report);

// Adds it to the plan's subgraphs; with `is_listed` false, without its steps.
report::SubgraphPlanT& AddSubgraph(const SubgraphPlacement& placement,
                                   bool is_listed, report::PlanT& plan);

// What a finished run showed.
report::SubgraphMemoryT Describe(const Plan::Observed& observed);

// Without its subgraphs.
report::PlanT Describe(const Plan& plan);

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_PLAN_DESCRIPTION_H_
