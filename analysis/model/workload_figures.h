// Everything that the text, the page, the JSON and the CSV show of one
// workload.

#ifndef OPSCOPE_ANALYSIS_MODEL_WORKLOAD_FIGURES_H_
#define OPSCOPE_ANALYSIS_MODEL_WORKLOAD_FIGURES_H_

#include <vector>

#include "opscope/analysis/model/composites.h"
#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/model/effort.h"
#include "opscope/analysis/model/modules.h"
#include "opscope/analysis/model/workloads.h"

namespace opscope::analysis {

// It points into the summary, which is of one workload.
struct WorkloadFigures {
  explicit WorkloadFigures(const ModelSummary& summary)
      : summary(summary),
        rates(summary.plans.size() == 1 ? summary.plans[0]->rates.get()
                                        : nullptr),
        costs(summary),
        operators(RollUpComposites(costs)),
        modules(operators),
        shapes(summary),
        efforts(EffortsOf(operators, shapes, rates)),
        language(LanguageFiguresOf(summary, shapes)) {}

  const ModelSummary& summary;
  // Null unless all of it ran at the same ones.
  const report::MachineRatesT* const rates;
  const Costs costs;
  // Most costly first.
  const std::vector<Cost> operators;
  const Modules modules;
  const LiveShapes shapes;
  // Parallel to `operators`.
  const std::vector<Effort> efforts;
  const LanguageFigures language;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_WORKLOAD_FIGURES_H_
