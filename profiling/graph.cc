#include "opscope/profiling/graph.h"

#include <algorithm>

namespace opscope::profiling {

Graph::Graph(uint64_t key, const report::SubgraphT& description)
    : key_(key),
      inputs_(description.inputs),
      outputs_(description.outputs),
      is_wired_(description.tensors.size()),
      description_(description) {
  node_types_.reserve(description.nodes.size());
  for (const auto& node : description.nodes) {
    const auto type = std::find(types_.begin(), types_.end(), node->type);
    node_types_.push_back(type - types_.begin());
    if (type == types_.end()) types_.push_back(node->type);
    for (const auto* tensors : {&node->inputs, &node->outputs}) {
      for (const int32_t tensor : *tensors) {
        if (tensor >= 0) is_wired_[tensor] = true;
      }
    }
  }
}

}  // namespace opscope::profiling
