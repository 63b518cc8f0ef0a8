// Reads a subgraph as its model declares it. Call these in the probe's first
// Prepare, before a delegate rewires nodes or the app resizes tensors.

#ifndef OPSCOPE_DELEGATES_GRAPH_READER_H_
#define OPSCOPE_DELEGATES_GRAPH_READER_H_

#include <cstdint>
#include <vector>

#include "opscope/delegates/live_subgraph.h"
#include "opscope/profiling/graph.h"

namespace opscope::delegates {

class GraphReader {
 public:
  explicit GraphReader(const LiveSubgraph& subgraph);

  uint32_t node_count() const { return node_count_; }

  // A hash of operators, wiring, and tensors' names, types and shapes. It is
  // the same on every runtime, and reads no weights.
  uint64_t Key() const;

  // The subgraphs that its control flow and composites run.
  std::vector<int32_t> Callees() const;

  void Read(uint64_t key, profiling::Graph& graph) const;

 private:
  runtime::Ints FindOutputs() const;

  const LiveSubgraph& subgraph_;
  uint32_t node_count_ = 0;
  uint32_t tensor_count_ = 0;
};

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_GRAPH_READER_H_
