#include "opscope/delegates/graph_reader.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "opscope/delegates/partition_map.h"
#include "opscope/profiling/limits.h"
#include "opscope/report/hash.h"
#include "opscope/runtime/names.h"

namespace opscope::delegates {
namespace {

using profiling::BoundedName;
using runtime::Ints;

std::string_view CustomName(const runtime::Registration& registration) {
  return registration.builtin_code == runtime::kBuiltinCustom
             ? BoundedName(registration.custom_name)
             : "";
}

bool IsActivated(const LiveNode& live) {
  const int32_t code = live.registration->builtin_code;
  const auto* params =
      static_cast<runtime::ArithmeticParams*>(live.node->builtin_data);
  return (code == runtime::kBuiltinAdd || code == runtime::kBuiltinSub ||
          code == runtime::kBuiltinMul || code == runtime::kBuiltinDiv) &&
         params != nullptr && params->activation != 0;
}

// Null for other operators.
const runtime::CompositeParams* CompositeOf(const LiveNode& live) {
  return live.registration->builtin_code == runtime::kBuiltinComposite
             ? static_cast<const runtime::CompositeParams*>(
                   live.node->builtin_data)
             : nullptr;
}

}  // namespace

GraphReader::GraphReader(const LiveSubgraph& subgraph) : subgraph_(subgraph) {
  for (const int32_t index : Ints(subgraph.ExecutionPlan())) {
    ForEachModelNode(subgraph, index, [&](int32_t node) {
      node_count_ = std::max<uint32_t>(node_count_, node + 1);
    });
  }
  // Kernels append scratch tensors, which have no name, to the model's.
  tensor_count_ = static_cast<uint32_t>(subgraph.tensor_count());
  while (tensor_count_ > 0 &&
         subgraph.TensorAt(tensor_count_ - 1).name == nullptr) {
    --tensor_count_;
  }
}

uint64_t GraphReader::Key() const {
  report::Hasher hash;
  for (uint32_t i = 0; i < node_count_; ++i) {
    const LiveNode live = subgraph_.NodeAt(static_cast<int32_t>(i));
    hash.Add(live.registration->builtin_code * 2 + (IsActivated(live) ? 1 : 0))
        .Add(CustomName(*live.registration))
        .AddInts(Ints(live.node->inputs))
        .AddInts(Ints(live.node->outputs));
  }
  for (uint32_t i = 0; i < tensor_count_; ++i) {
    const runtime::Tensor& tensor = subgraph_.TensorAt(i);
    hash.Add(tensor.type * 2 + (tensor.allocation_type == runtime::kMmapRo))
        .Add(BoundedName(tensor.name))
        .AddInts(Ints(tensor.dims));
  }
  return hash.value();
}

std::vector<int32_t> GraphReader::Callees() const {
  std::vector<int32_t> callees;
  for (uint32_t i = 0; i < node_count_; ++i) {
    const LiveNode live = subgraph_.NodeAt(static_cast<int32_t>(i));
    const void* data = live.node->builtin_data;
    if (data == nullptr) continue;
    const auto* flow = static_cast<const runtime::ControlFlowParams*>(data);
    switch (live.registration->builtin_code) {
      case runtime::kBuiltinIf:
      case runtime::kBuiltinWhile:
        callees.push_back(flow->second_subgraph);
        [[fallthrough]];
      case runtime::kBuiltinCallOnce:
        callees.push_back(flow->first_subgraph);
        break;
      case runtime::kBuiltinComposite:
        callees.push_back(CompositeOf(live)->subgraph);
        break;
      default:
        break;
    }
  }
  return callees;
}

void GraphReader::Read(uint64_t key, profiling::Graph& graph) const {
  profiling::Graph::Builder builder(graph);
  for (uint32_t i = 0; i < tensor_count_; ++i)
    builder.AddTensor(subgraph_.TensorAt(i));
  for (uint32_t i = 0; i < node_count_; ++i) {
    const LiveNode live = subgraph_.NodeAt(static_cast<int32_t>(i));
    std::string type(CustomName(*live.registration));
    if (type.empty())
      type = runtime::BuiltinName(live.registration->builtin_code);
    builder.AddNode(type, IsActivated(live), CompositeOf(live), *live.node);
  }
  builder.Finish(key, FindOutputs(), Callees());
}

// The context does not list a subgraph's outputs, but they are the outputs of
// a partition that would hold every node.
Ints GraphReader::FindOutputs() const {
  runtime::Context* context = subgraph_.context();
  runtime::DelegateParams* partitions = nullptr;
  int32_t count = 0;
  const bool is_one =
      node_count_ > 0 &&
      context->preview_partitioning(context, subgraph_.ExecutionPlan(),
                                    &partitions, &count) == runtime::kOk &&
      count == 1;
  return Ints(is_one ? partitions->output_tensors : nullptr);
}

}  // namespace opscope::delegates
