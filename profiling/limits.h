// What one monitor holds at most; docs/architecture.md says what happens past
// each limit.

#ifndef OPSCOPE_PROFILING_LIMITS_H_
#define OPSCOPE_PROFILING_LIMITS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace opscope::profiling {

inline constexpr uint32_t kMaxSubgraphs = 4096;
inline constexpr uint32_t kMaxNodesPerSubgraph = 100'000;
inline constexpr uint32_t kMaxPlans = 128;
inline constexpr uint32_t kMaxSizeClassesPerPlan = 32;
inline constexpr uint32_t kMaxKernelsPerPlan = 16'384;
inline constexpr uint32_t kMaxNodesPerKernel = 4096;
inline constexpr uint32_t kMaxNesting = 32;
inline constexpr uint32_t kMaxDistinctEvents = 4096;
inline constexpr uint32_t kMaxConcurrentInferences = 256;
inline constexpr size_t kMaxNameBytes = 1024;

struct HeapSize {
  constexpr uint64_t For(uint64_t nodes) const {
    return fixed_bytes + bytes_per_node * nodes;
  }

  uint64_t fixed_bytes;
  uint64_t bytes_per_node;
};

inline constexpr HeapSize kDefaultMemoryBudget = {256 << 10, 3 << 10};

// A name from the runtime, a delegate or the app, which may be null or huge.
inline std::string_view BoundedName(const char* name) {
  if (name == nullptr) return "";
  return {name, strnlen(name, kMaxNameBytes)};
}

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_LIMITS_H_
