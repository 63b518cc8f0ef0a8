// One model's memory, as rows. It points into its summary.

#ifndef OPSCOPE_ANALYSIS_MEMORY_USAGE_H_
#define OPSCOPE_ANALYSIS_MEMORY_USAGE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opscope/analysis/model/summary.h"

namespace opscope::analysis {

// One subgraph, under the plan in which its arena is largest.
struct Arena {
  // The model nodes of one step, ascending.
  std::vector<int32_t> NodesAt(size_t step) const;

  int32_t subgraph = 0;
  const report::PlanT* plan = nullptr;
  const report::SubgraphPlanT* layout = nullptr;
  // By step. Tensors that share their place count once.
  std::vector<uint64_t> live_bytes;
  int32_t peak_step = 0;
};

// A component, a tensor, or one allocation of a dynamic tensor.
struct MemoryRow {
  using Number = std::optional<int64_t>;

  std::string name;
  Number bytes;

  // For a component: "measured", "planned", "estimated" or "unknown".
  std::string basis;
  Number peak_ns;
  std::string note;

  Number subgraph;
  Number tensor;
  std::string type;
  std::string shape;
  std::string kind;
  Number offset;
  // Null if the lifetime is unknown.
  const Arena* arena = nullptr;
  Number first_step;
  Number last_step;
  // The lowest node of the first step, and the highest of the last.
  Number first_node;
  Number last_node;
  bool is_scratch = false;
  // In the reused arena, and alive at its peak.
  bool at_peak = false;

  Number allocated_ns;
  Number released_ns;
};

struct MemoryUsage {
  explicit MemoryUsage(const ModelSummary& summary);
  MemoryUsage(const MemoryUsage&) = delete;
  MemoryUsage& operator=(const MemoryUsage&) = delete;

  const ModelSummary& summary;
  // Null if the report has none.
  const report::MemoryHistoryT* history;
  std::vector<Arena> arenas;
  std::vector<MemoryRow> components;
  // In order of subgraph and index.
  std::vector<MemoryRow> tensors;
  std::vector<MemoryRow> allocations;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MEMORY_USAGE_H_
