// One subgraph as the model declares it.

#ifndef OPSCOPE_PROFILING_GRAPH_H_
#define OPSCOPE_PROFILING_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "opscope/report/compressed.h"
#include "opscope/report/schema.h"

namespace opscope::profiling {

// The whole description is compressed, since only reports need it. What an
// inference or its set-up asks for is kept beside it. It never changes.
class Graph {
 public:
  Graph() = default;
  Graph(uint64_t key, const report::SubgraphT& description);

  // A hash of the description.
  uint64_t key() const { return key_; }
  report::SubgraphT Describe() const { return description_.Read(); }

  size_t node_count() const { return node_types_.size(); }
  const std::string& TypeOf(size_t node) const {
    return types_[node_types_[node]];
  }
  size_t tensor_count() const { return is_wired_.size(); }
  // Whether a node reads or writes it.
  bool IsWired(size_t tensor) const { return is_wired_[tensor]; }
  const std::vector<int32_t>& inputs() const { return inputs_; }
  const std::vector<int32_t>& outputs() const { return outputs_; }

 private:
  uint64_t key_ = 0;
  std::vector<int32_t> inputs_;
  std::vector<int32_t> outputs_;
  // By node: an index into `types_`.
  std::vector<uint32_t> node_types_;
  std::vector<std::string> types_;
  std::vector<bool> is_wired_;
  report::Compressed<report::SubgraphT> description_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_GRAPH_H_
