// Keeps a few of one plan's inferences whole, in fixed memory. Not thread-safe.

#ifndef OPSCOPE_PROFILING_FLIGHT_RECORDER_H_
#define OPSCOPE_PROFILING_FLIGHT_RECORDER_H_

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>

#include "opscope/platform/clock.h"
#include "opscope/profiling/evidence.h"
#include "opscope/report/timeline.h"

namespace opscope::profiling {

// One inference's spans, packed into borrowed words. What does not fit is left
// out.
class Flight {
 public:
  // `steps` consecutive ones, each of which starts as the one before ends.
  void AddChain(uint32_t first_step, uint64_t start, const uint64_t* ends,
                size_t steps) {
    if (uint64_t* words = Take(2 + steps)) {
      words[0] = uint64_t{first_step} << 32 | steps << 1;
      words[1] = start;
      std::memcpy(words + 2, ends, steps * sizeof(uint64_t));
    }
  }
  // `id` is a KernelId, whose lowest bit tells it from a chain.
  void AddKernel(uint32_t step, uint32_t id, uint64_t ns) {
    if (uint64_t* words = Take(2)) {
      words[0] = uint64_t{step} << 32 | id;
      words[1] = ns;
      has_kernels_ = true;
    }
  }

  template <typename Function>
  void ForEachSpan(Function visit) const {
    const platform::TickRate rate = platform::TickRate::OfThisMachine();
    const auto since_start = [&](uint64_t ticks) {
      return rate.ToNs(platform::Elapsed(start_ticks_, ticks));
    };
    for (const uint64_t* word = words_; word < words_ + size_; word += 2) {
      const auto step = static_cast<uint32_t>(word[0] >> 32);
      const auto low = static_cast<uint32_t>(word[0]);
      if ((low & 1) != 0) {
        visit(report::Span(0, word[1], step, low));
        continue;
      }
      for (uint32_t i = 0; i < low >> 1; ++i, ++word) {
        const uint64_t start = since_start(word[1]);
        visit(report::Span(start,
                           platform::Elapsed(start, since_start(word[2])),
                           step + i, 0));
      }
    }
  }

  uint64_t start_ticks() const { return start_ticks_; }

 private:
  friend class FlightRecorder;

  uint64_t* Take(size_t count) {
    if (count > capacity_ - size_) {
      is_partial_ = true;
      return nullptr;
    }
    size_ += count;
    return words_ + size_ - count;
  }
  void CopyFrom(const Flight& other);

  uint64_t* words_ = nullptr;
  size_t capacity_ = 0;
  size_t size_ = 0;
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
  explicit FlightRecorder(size_t model_nodes);

  // The inference that started at `start_ticks`. Unless `from_start`, or it was
  // also the last one here, it is marked as partial.
  Flight& Resume(uint64_t start_ticks, bool from_start);
  // Decides what to keep of it.
  void Finish(uint64_t ns, uint32_t status, bool steady,
              const Evidence& evidence);

  void Read(report::PlanT& plan) const;
  void Clear();

 private:
  enum Slot : uint8_t {
    kCurrent,
    kLatest,
    kTypical,
    kSlowest,
    kFailed = kSlowest + report::kSlowestTimelines,
    kSlots = kFailed + report::kFailedTimelines,
  };

  bool IsMoreTypical(const Flight& flight) const;

  std::unique_ptr<uint64_t[]> words_;
  std::array<Flight, kSlots> flights_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_FLIGHT_RECORDER_H_
