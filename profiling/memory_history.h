// Memory over a monitor's life, in fixed space. Thread-safe.

#ifndef OPSCOPE_PROFILING_MEMORY_HISTORY_H_
#define OPSCOPE_PROFILING_MEMORY_HISTORY_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "opscope/platform/clock.h"
#include "opscope/platform/mutex.h"
#include "opscope/report/schema.h"

namespace opscope::profiling {

// When it is full, neighbouring samples merge and keep their extremes.
class MemoryCurve {
 public:
  static constexpr size_t kCapacity = 128;

  // Samples come in order of time.
  void Add(const report::MemorySample& sample);
  std::vector<report::MemorySample> Read() const {
    return {samples_.begin(), samples_.begin() + size_};
  }

 private:
  void Append(const report::MemorySample& sample);

  std::array<report::MemorySample, kCapacity> samples_;
  size_t size_ = 0;
  uint64_t spacing_ns_ = 0;
};

class MemoryHistory {
 public:
  static constexpr size_t kMaxAllocations = 256;
  // Identifies an allocation; 0 is none.
  using Id = uint64_t;

  // These three are for the inference thread: they neither block nor allocate.
  // After false, which means that a reader is busy, try again later.
  // An inference that is not `steady` may read a system file.
  void OnInference(uint64_t end_ticks, bool steady) {
    if (end_ticks >= usage_due_ticks_.load(std::memory_order_relaxed))
      TrySampleUsage(end_ticks, steady);
  }
  // Releases `allocation`, and replaces it with one of `bytes`, or with none.
  bool TryResize(Id& allocation, int32_t subgraph, int32_t tensor,
                 uint64_t bytes);
  bool TryAddDynamic(uint64_t held_bytes, uint64_t peak_bytes);

  void AddProcess(uint64_t resident_bytes);
  report::MemoryHistoryT Read();

  // For a ForkHandler. The child's memory starts as its parent's, so the
  // history goes on, unless a thread was changing it.
  void ContinueInChild() {
    if (mutex_.ReleaseInChild()) platform::Renew(*this, /*abandon=*/true);
  }

 private:
  static constexpr size_t kMaxUsageSamples = 96;

  void TrySampleUsage(uint64_t ticks, bool steady);
  uint64_t Now() const { return platform::MonotonicNs() - start_ns_ + 1; }

  const uint64_t start_ns_ = platform::MonotonicNs();
  const uint64_t start_unix_ns_ = platform::UnixNs();
  std::atomic<uint64_t> usage_due_ticks_{0};

  platform::Mutex mutex_;
  uint64_t first_inference_ns_ = 0;
  uint64_t first_inference_ticks_ = 0;
  size_t usage_size_ = 0;
  std::array<report::UsageSample, kMaxUsageSamples> usage_;
  MemoryCurve process_;
  MemoryCurve dynamic_;
  Id last_id_ = 0;
  std::array<report::Allocation, kMaxAllocations> allocations_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_MEMORY_HISTORY_H_
