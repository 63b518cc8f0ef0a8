// Reads where a subgraph's tensors lie, and how long each must live.

#ifndef OPSCOPE_DELEGATES_MEMORY_PLAN_H_
#define OPSCOPE_DELEGATES_MEMORY_PLAN_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "opscope/delegates/live_subgraph.h"
#include "opscope/profiling/plan.h"

namespace opscope::delegates {

// Call this when the subgraph has just run to its end: before that, tensors
// behind a dynamic one are unplaced, and later a child's arena is released.
profiling::MemoryPlan ReadMemoryPlan(
    const LiveSubgraph& subgraph,
    const profiling::SubgraphPlacement& placement);

// Keeps the largest extent that the arena has had, for a plan that merges
// shapes or has dynamic tensors. It does not allocate.
void NoteArenaExtent(const LiveSubgraph& subgraph,
                     const profiling::Plan::Observed& observed);

// Adds up constants, which tensors and subgraphs may share.
class WeightsCounter {
 public:
  void Add(const LiveSubgraph& subgraph);
  uint64_t Total();

 private:
  // Starts and ends.
  std::vector<std::pair<uintptr_t, uintptr_t>> ranges_;
};

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_MEMORY_PLAN_H_
