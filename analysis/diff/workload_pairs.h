// Finds what can be compared among two models' workloads. Results point into
// the models.

#ifndef OPSCOPE_ANALYSIS_DIFF_WORKLOAD_PAIRS_H_
#define OPSCOPE_ANALYSIS_DIFF_WORKLOAD_PAIRS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "opscope/analysis/model/workloads.h"

namespace opscope::analysis {

struct WorkloadPair {
  Workload baseline;
  Workload candidate;
};

// The inferences of one size, where a side has merged their shapes.
struct SizePair {
  std::vector<uint64_t> max_elements;
  std::unique_ptr<report::SeriesT> baseline;
  std::unique_ptr<report::SeriesT> candidate;
};

struct SignaturePair {
  // Its name, or its subgraph. Empty if both models have only this one.
  std::string label;
  // All that ran; one side may have none.
  std::vector<Workload> baseline;
  std::vector<Workload> candidate;
  // Those with equal shapes, or else each side's only one.
  std::vector<WorkloadPair> workloads;
  std::vector<SizePair> sizes;
};

// By name, and else by subgraph.
std::vector<SignaturePair> PairSignatures(const report::ModelT& baseline,
                                          const report::ModelT& candidate);

// How the workloads' shares of the inferences differ; empty if hardly at all.
std::string DescribeMix(const std::vector<SignaturePair>& signatures);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_WORKLOAD_PAIRS_H_
