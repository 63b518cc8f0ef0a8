// Charts of one model, or of several sides of a comparison.

#ifndef OPSCOPE_ANALYSIS_RENDER_CHARTS_H_
#define OPSCOPE_ANALYSIS_RENDER_CHARTS_H_

#include <string>
#include <vector>

#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/render/chart.h"

namespace opscope::analysis {

struct Side {
  std::string name;
  const ModelSummary* summary = nullptr;
};

// The share of steady inferences in each bucket.
Chart LatencyChart(const std::vector<Side>& sides);

// Where each node runs, in the model's order; one band per side.
Chart PlacementChart(const std::vector<Side>& sides);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_CHARTS_H_
