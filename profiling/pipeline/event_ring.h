// The latest events of a pipeline, in fixed memory.

#ifndef OPSCOPE_PROFILING_PIPELINE_EVENT_RING_H_
#define OPSCOPE_PROFILING_PIPELINE_EVENT_RING_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "opscope/profiling/pipeline/shared_series.h"
#include "opscope/report/schema.h"

namespace opscope::profiling {

// A thread takes the oldest chunk, and fills it alone. So writers share one
// counter per chunk, and never wait. A stalled writer's chunk may be taken from
// under it; each event has a check that then shows a reader the damage.
// Operators have chunks of their own, so that they crowd out nothing else.
class EventRing {
 public:
  static constexpr uint32_t kChunkEvents = 32;
  static constexpr size_t kMaxOperatorEvents = 20'000;

  // One thread's place in one ring.
  struct Cursor {
    void* chunk = nullptr;
    uint64_t state = 0;
  };

  // What one reader has seen.
  struct Bookmark {
    std::vector<uint64_t> states;
    uint64_t accounted = 0;
  };

  // Rounds up to whole chunks. With 0, Write must not be called.
  explicit EventRing(size_t events);

  // A cursor is either for operators, or for all else.
  [[gnu::always_inline]] void Write(Cursor& cursor, report::TraceKind kind,
                                    uint8_t stage, uint8_t other, uint8_t life,
                                    uint64_t ns, int64_t frame, int64_t value) {
    auto* chunk = static_cast<Chunk*>(cursor.chunk);
    if (chunk == nullptr || CountOf(cursor.state) == kChunkEvents ||
        chunk->state.load(std::memory_order_relaxed) != cursor.state) {
      chunk = Claim(cursor, kind == report::TraceKind::Operator);
    }
    Words words = {ns, static_cast<uint64_t>(frame),
                   static_cast<uint64_t>(value),
                   uint64_t{life} << 24 | static_cast<uint64_t>(kind) << 16 |
                       uint64_t{stage} << 8 | other};
    words[3] |= CheckOf(words, cursor.state);
    auto& slot = chunk->events[CountOf(cursor.state)];
#pragma GCC unroll 4
    for (size_t i = 0; i < words.size(); ++i)
      slot[i].store(words[i], std::memory_order_relaxed);
    chunk->state.store(++cursor.state, std::memory_order_release);
  }

  // Adds the events and threads after `bookmark`, and moves it. Returns how
  // many were overwritten before they could be read.
  uint64_t Read(Bookmark& bookmark, report::CaptureT& capture) const;
  // Past all events so far. Only while no thread writes.
  Bookmark End() const;

 private:
  using Words = std::array<uint64_t, 4>;
  static constexpr int kCountBits = 8;
  static constexpr int kCheckShift = 32;

  struct alignas(64) Chunk {
    // The number of its claim, from 1, and then its count of events.
    Counter state;
    Counter thread;
    std::array<Counter, 2> thread_name;
    std::array<std::array<Counter, 4>, kChunkEvents> events;
  };

  static uint32_t CountOf(uint64_t state) {
    return state & ((1 << kCountBits) - 1);
  }

  static uint64_t CheckOf(const Words& words, uint64_t state) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    const uint64_t fields = words[3] & ((uint64_t{1} << kCheckShift) - 1);
    const uint64_t sum =
        words[0] + 3 * words[1] + 5 * words[2] + (fields << 32) + 7 * state;
    return sum * kOdd >> kCheckShift << kCheckShift;
  }

  Chunk* Claim(Cursor& cursor, bool for_operators);
  void ReadChunk(const Chunk& chunk, uint64_t first, uint64_t end,
                 report::CaptureT& capture) const;

  // In chunks. Those past the first `main_size_` are the operators'.
  const size_t main_size_;
  const size_t size_;
  const std::unique_ptr<Chunk[]> chunks_;
  Counter claims_{0};
  Counter main_turn_{0};
  Counter operator_turn_{0};
  Counter recycled_events_{0};
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_PIPELINE_EVENT_RING_H_
