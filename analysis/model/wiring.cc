#include "opscope/analysis/model/wiring.h"

namespace opscope::analysis {

Wiring::Wiring(const report::SubgraphT& graph)
    : producer(graph.tensors.size(), -1),
      consumers(graph.tensors.size()),
      constant(graph.tensors.size()) {
  for (size_t i = 0; i < constant.size(); ++i)
    constant[i] = graph.tensors[i]->constant;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const report::NodeT& node = *graph.nodes[i];
    bool unpacks = node.type == "DEQUANTIZE" || node.type == "DENSIFY";
    for (const int32_t input : node.inputs) {
      if (input < 0) continue;
      consumers[input].push_back(static_cast<int32_t>(i));
      unpacks = unpacks && constant[input];
    }
    for (const int32_t output : node.outputs) {
      if (output < 0) continue;
      producer[output] = static_cast<int32_t>(i);
      constant[output] = unpacks;
    }
  }
}

}  // namespace opscope::analysis
