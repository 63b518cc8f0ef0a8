// What a pipeline's threads tell each other, in fixed memory and without locks.
// The tables forget the oldest entries.

#ifndef OPSCOPE_PROFILING_PIPELINE_TABLES_H_
#define OPSCOPE_PROFILING_PIPELINE_TABLES_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/profiling/pipeline/shared_series.h"

namespace opscope::profiling {

// A time that is not known.
inline constexpr uint64_t kNever = UINT64_MAX;

struct Packet {
  uint64_t emitted_ns = 0;
  uint64_t origin_ns = kNever;
  // Its frame's.
  uint8_t life = 0;
};

// One stream's latest packets.
class PacketTable {
 public:
  static constexpr uint64_t kSize = 400;

  void Add(int64_t frame, Packet packet);
  std::optional<Packet> Find(int64_t frame) const;
  bool empty() const { return added_.load(std::memory_order_relaxed) == 0; }

 private:
  struct Slot {
    // The packet's number, from 1; 0 while it is being written.
    Counter number{0};
    std::atomic<int64_t> frame{0};
    Counter emitted_ns{0};
    Counter origin_ns{0};
    std::atomic<uint8_t> life{0};
  };

  Counter added_{0};
  std::array<Slot, kSize> slots_;
};

// Reasons for drops, and lanes.
class LabelTable {
 public:
  static constexpr size_t kSize = 32;

  // From 1. Labels are cut at 63 bytes, and those past the limit are "other".
  uint8_t Intern(std::string_view label);
  std::vector<std::string> Read() const;

 private:
  struct Label {
    Counter key{0};
    std::atomic<bool> is_written{false};
    std::array<char, 64> text = {};
  };

  std::array<Label, kSize - 1> labels_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_PIPELINE_TABLES_H_
