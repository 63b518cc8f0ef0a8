// Reads which delegate owns which nodes.

#ifndef OPSCOPE_DELEGATES_PARTITION_MAP_H_
#define OPSCOPE_DELEGATES_PARTITION_MAP_H_

#include <cstdint>
#include <string_view>

#include "opscope/delegates/live_subgraph.h"
#include "opscope/profiling/plan.h"

namespace opscope::delegates {

// The same for classic and opaque delegates. `partition` must be one.
runtime::DelegateParams ParamsOf(const LiveNode& partition);
std::string_view DelegateNameOf(const LiveNode& partition);

// Visits the model nodes that runtime node `index` stands for: itself, or a
// partition's members, also where one partition has swallowed another.
template <typename Function>
void ForEachModelNode(const LiveSubgraph& subgraph, int32_t index,
                      const Function& visit) {
  const LiveNode node = subgraph.NodeAt(index);
  if (!node.is_partition()) return visit(index);
  for (const int32_t member : runtime::Ints(ParamsOf(node).nodes_to_replace)) {
    ForEachModelNode(subgraph, member, visit);
  }
}

// A hash of the graph, the order of `plan`, and each partition's delegate and
// members.
uint64_t PlacementKey(const LiveSubgraph& subgraph, runtime::Ints plan,
                      const profiling::Graph& graph);

// Fills in everything but the key.
void DescribePlacement(const LiveSubgraph& subgraph, runtime::Ints plan,
                       const profiling::Graph& graph,
                       profiling::SubgraphPlacement& placement);

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_PARTITION_MAP_H_
