// One workload's latency, and where its time goes.

#ifndef OPSCOPE_ANALYSIS_RENDER_WORKLOAD_VIEW_H_
#define OPSCOPE_ANALYSIS_RENDER_WORKLOAD_VIEW_H_

#include <string>

#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/model/workloads.h"
#include "opscope/analysis/render/document.h"
#include "opscope/analysis/render/json.h"

namespace opscope::analysis {

// Each title starts with `label`, unless that is empty.
void ShowWorkload(const ModelSummary& summary, const std::string& label,
                  Document& document);

Json WorkloadJson(const report::ModelT& model, const Workload& workload);

// Null if they vary or are unknown.
Json InputShapesJson(const report::PlanT& plan);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_WORKLOAD_VIEW_H_
