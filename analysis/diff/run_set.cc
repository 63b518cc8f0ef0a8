#include "opscope/analysis/diff/run_set.h"

#include <algorithm>

#include "opscope/analysis/model/rare_shapes.h"
#include "opscope/report/series.h"

namespace opscope::analysis {

void RunSet::Add(report::ReportT& report) {
  for (const auto& model : report.models) {
    Run& run =
        runs_[{model->name, model->version, model->fingerprint}][report.launch];
    if (run.start_unix_ns == 0 || report.start_unix_ns < run.start_unix_ns) {
      run.start_unix_ns = report.start_unix_ns;
    }
    for (const auto& plan : model->plans)
      report::MergeSeries(plan->latency.get(),
                          run.latencies[WorkloadKeyOf(*plan)]);
    const report::PlanT* current = FindCurrentPlan(*model);
    if (current == nullptr ||
        current->last_used_unix_ns < run.last_used_unix_ns)
      continue;
    run.is_placed = true;
    run.last_used_unix_ns = current->last_used_unix_ns;
    run.delegates.clear();
    for (const auto* subgraph : FindCurrentPlacements(*model)) {
      if (subgraph == nullptr) continue;
      for (const auto& step : subgraph->steps) {
        if (step->partition) run.delegates.insert(step->partition->delegate);
      }
    }
  }
  AddToSum(report, merged_);
}

std::vector<const Run*> RunSet::RunsOf(const report::ModelT& model) const {
  std::vector<const Run*> runs;
  for (const auto& [launch, run] :
       runs_.at({model.name, model.version, model.fingerprint}))
    runs.push_back(&run);
  return runs;
}

}  // namespace opscope::analysis
