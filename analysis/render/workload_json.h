// A model's workloads, for programs.

#ifndef OPSCOPE_ANALYSIS_RENDER_WORKLOAD_JSON_H_
#define OPSCOPE_ANALYSIS_RENDER_WORKLOAD_JSON_H_

#include "opscope/analysis/render/json.h"
#include "opscope/report/schema.h"

namespace opscope::analysis {

Json WorkloadsJson(const report::ModelT& model);

// Null if they are unknown or merged.
Json InputShapesJson(const report::PlanT& plan);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_WORKLOAD_JSON_H_
