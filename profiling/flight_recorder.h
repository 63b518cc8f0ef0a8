// Keeps a few of one plan's inferences whole. Not thread-safe.

#ifndef OPSCOPE_PROFILING_FLIGHT_RECORDER_H_
#define OPSCOPE_PROFILING_FLIGHT_RECORDER_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "opscope/platform/clock.h"
#include "opscope/profiling/evidence.h"
#include "opscope/profiling/plan.h"
#include "opscope/report/timeline.h"

namespace opscope::profiling {

// One inference's spans, in 32-bit words. What does not fit is left out.
//
// A record starts with a step's number and a count. With a count of 0, a
// KernelId and its duration follow. Otherwise the first step's start follows,
// and the end of each of that many steps, in ticks since the inference began.
class Flight {
 public:
  // `steps` consecutive ones, each of which starts as the one before ends.
  void AddChain(uint32_t first_step, uint64_t start, const uint64_t* ends,
                size_t steps) {
    const uint64_t origin = start_ticks_;
    const uint64_t last =
        platform::Elapsed(origin, std::max(start, ends[steps - 1]));
    MakeFit(last);
    uint32_t* const words = AddRecord(first_step, steps, 1 + steps);
    if (words == nullptr) return;
    const uint32_t shift = shift_;
    words[0] = platform::Elapsed(origin, start) >> shift;
    // If the clock jumped, these may wrap; reading limits them to the last.
#pragma GCC unroll 4
    for (size_t i = 1; i < steps; ++i)
      words[i] = (ends[i - 1] - origin) >> shift;
    words[steps] = last >> shift;
  }
  // `id` is a KernelId.
  void AddKernel(uint32_t step, uint32_t id, uint64_t ns) {
    MakeFit(ns);
    uint32_t* const words = AddRecord(step, /*count=*/0, 2);
    if (words == nullptr) return;
    words[0] = id;
    words[1] = ns >> shift_;
    has_kernels_ = true;
  }

  template <typename Function>
  void ForEachSpan(Function visit) const {
    const platform::TickRate rate = platform::TickRate::OfThisMachine();
    const auto widen = [&](uint32_t word) { return uint64_t{word} << shift_; };
    for (size_t at = 0; at < size_; at += SizeOfRecord(words_[at])) {
      const uint32_t* const record = &words_[at];
      const uint32_t step = record[0] >> kCountBits;
      const uint32_t count = record[0] & kMaxCount;
      if (count == 0) visit(report::Span(0, widen(record[2]), step, record[1]));
      const auto ns_at = [&](uint32_t i) {
        return rate.ToNs(widen(std::min(record[1 + i], record[1 + count])));
      };
      for (uint32_t i = 0; i < count; ++i) {
        const uint64_t start = ns_at(i);
        const uint64_t end = ns_at(i + 1);
        visit(report::Span(start, platform::Elapsed(start, end), step + i, 0));
      }
    }
  }

  uint64_t start_ticks() const { return start_ticks_; }

 private:
  friend class FlightRecorder;

  static constexpr uint32_t kCountBits = 10;
  static constexpr uint32_t kMaxCount = (1 << kCountBits) - 1;

  static size_t SizeOfRecord(uint32_t first_word) {
    return 2 + std::max<uint32_t>(first_word & kMaxCount, 1);
  }
  // Returns the `size` words behind the record's first, or null.
  uint32_t* AddRecord(uint32_t step, size_t count, size_t size) {
    if (size >= capacity_ - size_ || count > kMaxCount ||
        step > UINT32_MAX >> kCountBits) {
      is_partial_ = true;
      return nullptr;
    }
    uint32_t* const record = &words_[size_];
    size_ += 1 + size;
    record[0] = step << kCountBits | count;
    return record + 1;
  }
  void MakeFit(uint64_t time) {
    while (time >> shift_ > UINT32_MAX) HalveTimes();
  }
  void HalveTimes();
  void CopyFrom(const Flight& other);

  // Borrowed from the recorder.
  uint32_t* words_ = nullptr;
  size_t capacity_ = 0;
  size_t size_ = 0;
  // Times are stored without this many low bits. It is 0 until an inference
  // takes over a second.
  uint32_t shift_ = 0;
  // 0 if it holds no inference.
  uint64_t start_ticks_ = 0;
  uint64_t ns_ = 0;
  uint32_t status_ = 0;
  bool is_partial_ = false;
  bool has_kernels_ = false;
  Evidence evidence_;
};

class FlightRecorder {
 public:
  // Makes room in each inference for this many more steps or kernels.
  void Reserve(size_t spans);

  // The inference that started at `start_ticks`. Unless `from_start`, or it was
  // also the last one here, it is marked as partial.
  Flight& Resume(uint64_t start_ticks, bool from_start);
  // Decides what to keep of it.
  void Finish(uint64_t ns, uint32_t status, bool steady,
              const Evidence& evidence);

  // Keeps the best of both, and leaves `other` only its running inference.
  void TakeFrom(FlightRecorder& other);
  void Read(const Plan& plan, report::PlanT& into) const;

 private:
  enum Slot : uint8_t {
    kCurrent,
    kLatest,
    kTypical,
    kSlowest,
    kFailed = kSlowest + report::kSlowestTimelines,
    kSlots = kFailed + report::kFailedTimelines,
  };

  void Grow(size_t capacity);
  bool IsMoreTypical(const Flight& flight) const;
  void KeepIfSlowest(const Flight& flight);
  void KeepFailed(const Flight& flight);

  size_t reserved_spans_ = 0;
  std::unique_ptr<uint32_t[]> words_;
  std::array<Flight, kSlots> flights_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_FLIGHT_RECORDER_H_
