#include "opscope/profiling/clock.h"

#include <algorithm>
#include <chrono>

namespace opscope::profiling {
namespace {

template <typename Clock>
uint64_t NowNs() {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(
             Clock::now().time_since_epoch())
      .count();
}

#if defined(__x86_64__)

struct Reading {
  uint64_t ticks;
  uint64_t ns;
};

// Both clocks at one moment: of several tries, the least disturbed.
Reading ReadBothClocks() {
  Reading best = {};
  uint64_t narrowest = UINT64_MAX;
  for (int i = 0; i < 16; ++i) {
    const uint64_t before = Ticks();
    const uint64_t ns = MonotonicNs();
    const uint64_t width = Ticks() - before;
    if (width < narrowest) {
      narrowest = width;
      best = {before + width / 2, ns};
    }
  }
  return best;
}

double NsPerTick() {
  constexpr uint64_t kBaselineNs = 200'000;
  const Reading start = ReadBothClocks();
  Reading end = start;
  while (end.ns - start.ns < kBaselineNs) end = ReadBothClocks();
  return static_cast<double>(end.ns - start.ns) /
         static_cast<double>(end.ticks - start.ticks);
}

#elif defined(__aarch64__)

double NsPerTick() {
  uint64_t hertz = 0;
  asm volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
  return 1e9 / static_cast<double>(hertz);
}

#else

double NsPerTick() { return 1; }

#endif

}  // namespace

uint64_t MonotonicNs() { return NowNs<std::chrono::steady_clock>(); }

uint64_t UnixNs() { return NowNs<std::chrono::system_clock>(); }

TickRate TickRate::OfThisMachine() {
  static const TickRate rate(NsPerTick());
  return rate;
}

uint64_t PicosecondsPerRead() {
  static const uint64_t picoseconds = [] {
    constexpr int kReads = 250;
    uint64_t least_ticks = UINT64_MAX;  // Of the least disturbed try.
    for (int i = 0; i < 4; ++i) {
      const uint64_t start = Ticks();
      uint64_t end = start;
      for (int read = 0; read < kReads; ++read) end = std::max(end, Ticks());
      least_ticks = std::min(least_ticks, end - start);
    }
    return TickRate::OfThisMachine().ToNs(least_ticks) * 1000 / kReads;
  }();
  return picoseconds;
}

const Epoch& Epoch::OfThisProcess() {
  static const Epoch epoch;
  return epoch;
}

}  // namespace opscope::profiling
