#include "opscope/profiling/graph.h"

#include <algorithm>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "opscope/profiling/limits.h"

namespace opscope::profiling {

using runtime::Ints;

void Graph::Builder::Pack(int64_t number) {
  protozero::add_varint_to_buffer(&bytes_, protozero::encode_zigzag64(number));
}

void Graph::Builder::PackText(std::string_view text) {
  Pack(static_cast<int64_t>(text.size()));
  bytes_ += text;
}

void Graph::Builder::AddTensor(const runtime::Tensor& tensor) {
  const bool constant = tensor.allocation_type == runtime::kMmapRo;
  uses_.push_back(constant || tensor.is_variable ? kHeldByTheModel : 0);
  PackText(BoundedName(tensor.name));
  Pack(tensor.type);
  Pack(static_cast<int64_t>(tensor.bytes));
  Pack(constant ? 1 : 0);
  const Ints shape(tensor.dims);
  Pack(static_cast<int64_t>(shape.size()));
  for (const int32_t size : shape) Pack(size);
}

void Graph::Builder::PackTensors(Ints tensors, Use use) {
  Pack(static_cast<int64_t>(tensors.size()));
  for (const int32_t tensor : tensors) {
    const bool is_declared = static_cast<size_t>(tensor) < uses_.size();
    Pack(is_declared ? tensor : -1);
    if (is_declared) uses_[tensor] = static_cast<char>(uses_[tensor] | use);
  }
}

void Graph::Builder::AddNode(std::string_view type, bool activated,
                             const runtime::CompositeParams* composite,
                             const runtime::Node& node) {
  std::vector<std::string>& types = graph_.types_;
  const auto known = std::find(types.begin(), types.end(), type);
  graph_.node_types_.push_back(static_cast<int32_t>(known - types.begin()));
  if (known == types.end()) types.emplace_back(type);
  Pack(activated ? 1 : 0);
  Pack(composite != nullptr ? composite->subgraph : -1);
  PackText(composite != nullptr ? BoundedName(composite->name) : "");
  PackTensors(Ints(node.inputs), kRead);
  PackTensors(Ints(node.outputs), kWritten);
}

void Graph::Builder::Finish(uint64_t key, Ints outputs,
                            std::vector<int32_t> callees) {
  graph_.key_ = key;
  graph_.callees_ = std::move(callees);
  graph_.packed_ = report::Compressed(bytes_);
  graph_.is_wired_ = std::vector<bool>(uses_.size());
  for (size_t i = 0; i < uses_.size(); ++i) {
    graph_.is_wired_[i] = (uses_[i] & (kRead | kWritten)) != 0;
    if (uses_[i] == kRead) graph_.inputs_.push_back(static_cast<int32_t>(i));
  }
  for (const int32_t tensor : outputs) {
    if (static_cast<size_t>(tensor) < uses_.size())
      graph_.outputs_.push_back(tensor);
  }
}

report::SubgraphT Graph::Describe() const {
  const std::string bytes = packed_.Read();
  const char* next = bytes.data();
  const auto number = [&] {
    return protozero::decode_zigzag64(
        protozero::decode_varint(&next, bytes.data() + bytes.size()));
  };
  const auto numbers = [&] {
    std::vector<int32_t> list(number());
    for (int32_t& each : list) each = static_cast<int32_t>(number());
    return list;
  };
  const auto text = [&] {
    const int64_t size = number();
    return std::string(std::exchange(next, next + size), size);
  };
  report::SubgraphT graph;
  graph.inputs = inputs_;
  graph.outputs = outputs_;
  for (size_t i = 0; i < tensor_count(); ++i) {
    report::TensorT& tensor = report::Append(graph.tensors);
    tensor.name = text();
    tensor.type = static_cast<int32_t>(number());
    tensor.bytes = number();
    tensor.constant = number() != 0;
    tensor.shape = numbers();
  }
  for (size_t i = 0; i < node_count(); ++i) {
    report::NodeT& node = report::Append(graph.nodes);
    node.type = TypeOf(i);
    node.activated = number() != 0;
    node.body = static_cast<int32_t>(number());
    node.composite = text();
    node.inputs = numbers();
    node.outputs = numbers();
  }
  return graph;
}

}  // namespace opscope::profiling
