// Spans that a delegate has begun inside a partition and not yet ended. Unlike
// the interpreter's, they need not nest or ever end.

#ifndef OPSCOPE_PROFILING_OPEN_KERNELS_H_
#define OPSCOPE_PROFILING_OPEN_KERNELS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "opscope/platform/clock.h"

namespace opscope::profiling {

// Not thread-safe.
class OpenKernels {
 public:
  static constexpr size_t kCapacity = 16;

  struct Span {
    std::string_view name() const { return {name_bytes.data(), name_size}; }

    uint64_t start_ticks;
    uint64_t inner_ticks;
    int64_t index;
    int32_t subgraph;
    int32_t partition;
    uint16_t id;
    uint16_t name_size;
    std::array<char, 220> name_bytes;
  };

  struct Ended {
    Span span;
    // Without the spans that began later and ended sooner.
    uint64_t self_ticks;
  };

  // The span's id, or nothing when full. Long names are cut.
  std::optional<uint16_t> Begin(std::string_view name, int64_t index,
                                int32_t subgraph, int32_t partition) {
    if (size_ == kCapacity) return std::nullopt;
    Span& span = spans_[size_++];
    span.inner_ticks = 0;
    span.index = index;
    span.subgraph = subgraph;
    span.partition = partition;
    span.id = next_id_++;
    span.name_size = static_cast<uint16_t>(
        name.copy(span.name_bytes.data(), span.name_bytes.size()));
    span.start_ticks = platform::Ticks();
    return span.id;
  }

  std::optional<Ended> End(uint16_t id) {
    const uint64_t now = platform::Ticks();
    Span* const end = spans_.data() + size_;
    Span* span = std::find_if(spans_.data(), end,
                              [&](const Span& open) { return open.id == id; });
    if (span == end) return std::nullopt;
    const uint64_t ticks = platform::Elapsed(span->start_ticks, now);
    if (span != spans_.data()) span[-1].inner_ticks += ticks;
    const Ended ended = {*span, platform::Elapsed(span->inner_ticks, ticks)};
    std::copy(span + 1, end, span);
    --size_;
    return ended;
  }

  // Forgets all spans, and returns how many there were.
  size_t Abandon() { return std::exchange(size_, 0); }

 private:
  size_t size_ = 0;
  uint16_t next_id_ = 0;
  std::array<Span, kCapacity> spans_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_OPEN_KERNELS_H_
