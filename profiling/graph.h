// One subgraph as the model declares it.

#ifndef OPSCOPE_PROFILING_GRAPH_H_
#define OPSCOPE_PROFILING_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/report/compressed.h"
#include "opscope/report/schema.h"
#include "opscope/runtime/layouts.h"

namespace opscope::profiling {

// Tensors and wiring are packed and compressed, since only reports need them.
// What an inference or its set-up asks for is kept beside them.
class Graph {
 public:
  class Builder;

  // A hash of what Describe returns.
  uint64_t key() const { return key_; }
  report::SubgraphT Describe() const;

  size_t node_count() const { return node_types_.size(); }
  const std::string& TypeOf(size_t node) const {
    return types_[node_types_[node]];
  }
  size_t tensor_count() const { return is_wired_.size(); }
  // Whether a node reads or writes it.
  bool IsWired(size_t tensor) const { return is_wired_[tensor]; }
  const std::vector<int32_t>& inputs() const { return inputs_; }
  const std::vector<int32_t>& outputs() const { return outputs_; }
  // The subgraphs that its nodes name. They may be out of range.
  const std::vector<int32_t>& callees() const { return callees_; }

 private:
  uint64_t key_ = 0;
  std::vector<int32_t> inputs_;
  std::vector<int32_t> outputs_;
  std::vector<int32_t> callees_;
  // By node: an index into `types_`.
  std::vector<int32_t> node_types_;
  std::vector<std::string> types_;
  std::vector<bool> is_wired_;
  report::Compressed packed_;
};

// Add every tensor, then every node, then finish.
class Graph::Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}

  void AddTensor(const runtime::Tensor& tensor);
  // `composite` is null for other operators.
  void AddNode(std::string_view type, bool activated,
               const runtime::CompositeParams* composite,
               const runtime::Node& node);
  void Finish(uint64_t key, runtime::Ints outputs,
              std::vector<int32_t> callees);

 private:
  enum Use : uint8_t { kRead = 1, kWritten = 2, kHeldByTheModel = 4 };

  void Pack(int64_t number);
  void PackText(std::string_view text);
  void PackTensors(runtime::Ints tensors, Use use);

  Graph& graph_;
  std::string bytes_;
  // By tensor: a set of Use.
  std::string uses_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_GRAPH_H_
