// What a diff shows of both sides, beside its verdict.

#ifndef OPSCOPE_ANALYSIS_DIFF_FIGURES_H_
#define OPSCOPE_ANALYSIS_DIFF_FIGURES_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "opscope/analysis/diff/workload_diff.h"

namespace opscope::analysis {

struct Figure {
  std::optional<double> change() const {
    return baseline && candidate ? std::optional(*candidate - *baseline)
                                 : std::nullopt;
  }

  std::string name;
  std::optional<double> baseline;
  std::optional<double> candidate;
};

// In nanoseconds: "typical", "p50", "p90", "p99" and "first".
std::vector<Figure> LatenciesOf(const WorkloadDiff& diff);

// In nanoseconds: each phase, and the first inference.
std::vector<Figure> SetUpOf(const ModelPair& models);

// In bytes: the components of `opscope memory` that either side knows.
std::vector<Figure> MemoryOf(const ModelPair& models);

// The change in typical latency, in parts that add up to it. Empty if the
// workload has none, or no operators.
std::vector<std::pair<const char*, double>> PartsOf(const WorkloadDiff& diff);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_FIGURES_H_
