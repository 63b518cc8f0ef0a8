// Finds what corresponds in two reports. Results point into the summaries.

#ifndef OPSCOPE_ANALYSIS_DIFF_MATCHING_H_
#define OPSCOPE_ANALYSIS_DIFF_MATCHING_H_

#include <vector>

#include "opscope/analysis/model/summary.h"

namespace opscope::analysis {

// One side is null for a node that was added or removed.
struct NodePair {
  const NodeSummary* baseline = nullptr;
  const NodeSummary* candidate = nullptr;
  // Both exist, but their tensors' shapes or types differ.
  bool changed = false;
  // Among like nodes, some of which came or went, and no name tells which.
  bool ambiguous = false;
};

// Has each node of either side once.
struct Matching {
  std::vector<NodePair> pairs;
};

Matching MatchNodes(const ModelSummary& baseline,
                    const ModelSummary& candidate);

struct ModelPair {
  const ModelSummary* baseline = nullptr;
  const ModelSummary* candidate = nullptr;
};

// By name and graph, then by name, then by graph; the only model of each side
// in any case. Those left over have a null side. Throws Error if none pair.
std::vector<ModelPair> PairModels(const std::vector<ModelSummary>& baseline,
                                  const std::vector<ModelSummary>& candidate);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_MATCHING_H_
