#include "opscope/profiling/memory_history.h"

#include <algorithm>
#include <utility>

#include "opscope/platform/system.h"
#include "opscope/profiling/clocks.h"

namespace opscope::profiling {

void MemoryCurve::Add(const report::MemorySample& sample) {
  if (size_ == kCapacity) {
    spacing_ns_ = 2 * (sample.ns() - samples_[0].ns()) / kCapacity + 1;
    size_ = 0;
    for (const report::MemorySample earlier : samples_) Append(earlier);
  }
  Append(sample);
}

void MemoryCurve::Append(const report::MemorySample& sample) {
  if (size_ == 0 || sample.ns() - samples_[size_ - 1].ns() >= spacing_ns_) {
    samples_[size_++] = sample;
    return;
  }
  report::MemorySample& last = samples_[size_ - 1];
  last = {last.ns(), std::min(last.low(), sample.low()),
          std::max(last.high(), sample.high()), sample.last()};
}

// Each gap is a fifth of the time so far, so the samples last for days.
[[gnu::cold]] void MemoryHistory::TrySampleUsage(uint64_t ticks, bool steady) {
  constexpr uint64_t kLeastGapNs = 4'000'000;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || usage_size_ == kMaxUsageSamples) return;
  if (first_inference_ns_ == 0) {
    first_inference_ns_ = Now();
    first_inference_ticks_ = ticks;
    const auto bytes = steady ? std::nullopt : platform::ProcessBytes();
    if (bytes) process_.Add({first_inference_ns_, *bytes, *bytes, *bytes});
  }
  const platform::MemoryUse use = platform::ReadMemoryUse();
  usage_[usage_size_++] = {Now(), use.peak_bytes, use.touched_bytes};
  constexpr uint64_t kManyTicks = 1 << 30;
  const uint64_t least_gap_ticks =
      kLeastGapNs * kManyTicks /
      platform::TickRate::OfThisMachine().ToNs(kManyTicks);
  const uint64_t gap = std::max(
      platform::Elapsed(first_inference_ticks_, ticks) / 5, least_gap_ticks);
  usage_due_ticks_ = usage_size_ < kMaxUsageSamples ? ticks + gap : UINT64_MAX;
}

bool MemoryHistory::TryResize(Id& allocation, int32_t subgraph, int32_t tensor,
                              uint64_t bytes) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  const uint64_t now = Now();
  if (allocation != 0 && last_id_ - allocation < kMaxAllocations) {
    report::Allocation& old = allocations_[allocation % kMaxAllocations];
    old = {old.subgraph(), old.tensor(), old.bytes(), old.allocated_ns(), now};
  }
  allocation = bytes > 0 ? ++last_id_ : 0;
  if (bytes > 0) {
    allocations_[allocation % kMaxAllocations] = {subgraph, tensor, bytes, now,
                                                  0};
  }
  return true;
}

bool MemoryHistory::TryAddDynamic(uint64_t held_bytes, uint64_t peak_bytes) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) dynamic_.Add({Now(), held_bytes, peak_bytes, held_bytes});
  return lock.owns_lock();
}

void MemoryHistory::AddProcess(uint64_t resident_bytes) {
  const std::lock_guard lock(mutex_);
  process_.Add({Now(), resident_bytes, resident_bytes, resident_bytes});
}

report::MemoryHistoryT MemoryHistory::Read() {
  const std::lock_guard lock(mutex_);
  report::MemoryHistoryT history;
  history.start_unix_ns = start_unix_ns_;
  history.first_inference_ns = first_inference_ns_;
  history.end_ns = Now();
  report::Ensure(history.clocks) = ReadClocks();
  history.usage.assign(usage_.begin(), usage_.begin() + usage_size_);
  history.process = process_.Read();
  history.dynamic = dynamic_.Read();
  history.omitted_allocations =
      last_id_ - std::min<Id>(last_id_, kMaxAllocations);
  for (Id id = history.omitted_allocations + 1; id <= last_id_; ++id) {
    history.allocations.push_back(allocations_[id % kMaxAllocations]);
  }
  return history;
}

}  // namespace opscope::profiling
