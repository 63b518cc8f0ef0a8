#include "opscope/delegates/memory_plan.h"

#include <algorithm>
#include <vector>

namespace opscope::delegates {
namespace {

using profiling::MemoryPlan;
using report::Storage;
using runtime::Ints;

struct Lifetime {
  bool used() const { return first <= last; }
  void Include(int32_t step) {
    first = std::min(first, step);
    last = std::max(last, step);
  }

  int32_t first = INT32_MAX;
  int32_t last = -1;
};

Storage StorageOf(const runtime::Tensor& tensor) {
  switch (tensor.allocation_type) {
    case runtime::kMmapRo:
      return Storage::Weights;
    case runtime::kArenaRw:
      return Storage::Arena;
    case runtime::kArenaRwPersistent:
      return Storage::PersistentArena;
    case runtime::kDynamic:
    case runtime::kPersistentRo:
      return Storage::Dynamic;
    case runtime::kCustomAllocation:
      return Storage::Custom;
    default:
      return Storage::Other;
  }
}

// Tensors of replaced nodes may hold stale addresses, so only those that the
// plan uses get a lifetime.
std::vector<Lifetime> FindLifetimes(
    const LiveSubgraph& subgraph,
    const profiling::SubgraphPlacement& placement) {
  std::vector<Lifetime> lifetimes(subgraph.tensor_count());
  for (const int32_t index : Ints(subgraph.ExecutionPlan())) {
    const int32_t step = placement.PositionOf(index);
    if (step < 0) continue;
    const runtime::Node& node = *subgraph.NodeAt(index).node;
    for (const auto* tensors : {node.inputs, node.outputs, node.temporaries}) {
      for (const int32_t tensor : Ints(tensors)) {
        if (static_cast<size_t>(tensor) < lifetimes.size()) {
          lifetimes[tensor].Include(step);
        }
      }
    }
  }

  const profiling::Graph& graph = *placement.graph;
  const int32_t last_step =
      std::max(static_cast<int32_t>(placement.order.size()) - 1, 0);
  const Lifetime always = {0, last_step};
  for (size_t i = 0; i < lifetimes.size(); ++i) {
    const runtime::Tensor& tensor = subgraph.TensorAt(i);
    const bool in_arena = tensor.allocation_type == runtime::kArenaRw;
    // An input or output that no node touches still takes up its place.
    const bool idle = i < graph.tensor_count() && !graph.IsWired(i) &&
                      in_arena && tensor.data != nullptr;
    if (idle || (lifetimes[i].used() && !in_arena &&
                 tensor.allocation_type != runtime::kDynamic)) {
      lifetimes[i] = always;
    }
  }
  for (const int32_t tensor : graph.inputs()) lifetimes[tensor] = always;
  for (const int32_t tensor : graph.outputs())
    lifetimes[tensor].Include(last_step);
  return lifetimes;
}

// Sets the offsets of one arena's tensors, and returns its extent.
uint64_t PlaceInArena(const LiveSubgraph& subgraph, Storage arena,
                      MemoryPlan& memory) {
  const auto address = [&](const MemoryPlan::Tensor& tensor) -> uintptr_t {
    if (tensor.storage != arena || tensor.bytes == 0) return 0;
    return reinterpret_cast<uintptr_t>(subgraph.TensorAt(tensor.index).data);
  };
  uintptr_t base = UINTPTR_MAX;
  for (const MemoryPlan::Tensor& tensor : memory.tensors) {
    if (address(tensor) != 0) base = std::min(base, address(tensor));
  }
  uint64_t extent = 0;
  for (MemoryPlan::Tensor& tensor : memory.tensors) {
    if (address(tensor) == 0) continue;
    tensor.offset = static_cast<int64_t>(address(tensor) - base);
    extent = std::max(extent, tensor.offset + tensor.bytes);
  }
  return extent;
}

}  // namespace

MemoryPlan ReadMemoryPlan(const LiveSubgraph& subgraph,
                          const profiling::SubgraphPlacement& placement) {
  const std::vector<Lifetime> lifetimes = FindLifetimes(subgraph, placement);
  MemoryPlan memory;
  size_t tensors = 0;
  size_t dimensions = 0;
  for (size_t i = 0; i < lifetimes.size(); ++i) {
    if (!lifetimes[i].used()) continue;
    ++tensors;
    dimensions += Ints(subgraph.TensorAt(i).dims).size();
  }
  memory.tensors.reserve(tensors);
  memory.dimensions.reserve(dimensions);
  for (size_t i = 0; i < lifetimes.size(); ++i) {
    if (!lifetimes[i].used()) continue;
    const runtime::Tensor& live = subgraph.TensorAt(i);
    const Ints shape(live.dims);
    memory.tensors.push_back(
        {live.bytes, /*offset=*/-1, static_cast<int32_t>(i), live.type,
         lifetimes[i].first, lifetimes[i].last,
         static_cast<uint32_t>(shape.size()), StorageOf(live)});
    memory.dimensions.insert(memory.dimensions.end(), shape.begin(),
                             shape.end());
  }
  memory.arena_bytes = PlaceInArena(subgraph, Storage::Arena, memory);
  memory.persistent_arena_bytes =
      PlaceInArena(subgraph, Storage::PersistentArena, memory);
  return memory;
}

void NoteArenaExtent(const LiveSubgraph& subgraph,
                     const profiling::Plan::Observed& observed) {
  uintptr_t start = UINTPTR_MAX;
  uintptr_t end = 0;
  for (const auto& planned : observed.memory.tensors) {
    if (static_cast<size_t>(planned.index) >= subgraph.tensor_count()) break;
    const runtime::Tensor& tensor = subgraph.TensorAt(planned.index);
    const auto address = reinterpret_cast<uintptr_t>(tensor.data);
    if (tensor.allocation_type != runtime::kArenaRw || address == 0 ||
        tensor.bytes == 0)
      continue;
    start = std::min(start, address);
    end = std::max(end, address + tensor.bytes);
  }
  const uint64_t extent = end > start ? end - start : 0;
  uint64_t known = observed.largest_arena_bytes.load(std::memory_order_relaxed);
  while (known < extent &&
         !observed.largest_arena_bytes.compare_exchange_weak(known, extent)) {
  }
}

void WeightsCounter::Add(const LiveSubgraph& subgraph) {
  for (size_t i = 0; i < subgraph.tensor_count(); ++i) {
    const runtime::Tensor& tensor = subgraph.TensorAt(i);
    if (tensor.allocation_type != runtime::kMmapRo || tensor.data == nullptr)
      continue;
    const auto start = reinterpret_cast<uintptr_t>(tensor.data);
    ranges_.emplace_back(start, start + tensor.bytes);
  }
}

uint64_t WeightsCounter::Total() {
  std::sort(ranges_.begin(), ranges_.end());
  uint64_t total = 0;
  uintptr_t counted_until = 0;
  for (const auto& [start, end] : ranges_) {
    if (end <= counted_until) continue;
    total += end - std::max(start, counted_until);
    counted_until = end;
  }
  return total;
}

}  // namespace opscope::delegates
