#include "opscope/platform/clock.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

namespace opscope::platform {
namespace {

uint64_t ReadClock(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return uint64_t{1'000'000'000} * time.tv_sec + time.tv_nsec;
}

struct ClockReading {
  uint64_t ticks;
  uint64_t ns;
};

// A counter and the clock at one moment: of several tries, the least disturbed.
template <typename Read>
ClockReading ReadBothClocks(Read read) {
  ClockReading best = {};
  uint64_t narrowest = UINT64_MAX;
  for (int i = 0; i < 16; ++i) {
    const uint64_t before = read();
    const uint64_t ns = MonotonicNs();
    const uint64_t width = read() - before;
    if (width <= narrowest) {
      narrowest = width;
      best = {before + width / 2, ns};
    }
  }
  return best;
}

template <typename Read>
double MeasureTicksPerNs(Read read) {
  constexpr uint64_t kBaselineNs = 200'000;
  const ClockReading start = ReadBothClocks(read);
  ClockReading end = start;
  while (end.ns - start.ns < kBaselineNs) end = ReadBothClocks(read);
  return static_cast<double>(end.ticks - start.ticks) /
         static_cast<double>(end.ns - start.ns);
}

double NsPerTick() {
#if defined(__x86_64__)
  return 1 / MeasureTicksPerNs([] { return Ticks(); });
#elif defined(__aarch64__)
  uint64_t hertz = 0;
  asm volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
  is_arm_counter_sound =
      IsQuickToRead(ReadArmCounter) && RunsAt(ReadArmCounter, hertz);
  return is_arm_counter_sound ? 1e9 / static_cast<double>(hertz) : 1;
#else
  return 1;
#endif
}

}  // namespace

uint64_t MonotonicNs() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

uint64_t UptimeNs() {
#if defined(__linux__)
  return ReadClock(CLOCK_BOOTTIME);
#else
  return ReadClock(CLOCK_MONOTONIC_RAW);  // Apple's counts the time asleep.
#endif
}

uint64_t UnixNs() { return ReadClock(CLOCK_REALTIME); }

bool RunsAt(uint64_t (*read)(), uint64_t hertz) {
  constexpr double kTolerance = 0.02;
  const double stated = static_cast<double>(hertz) / 1e9;
  return std::abs(MeasureTicksPerNs(read) - stated) < kTolerance * stated;
}

bool IsQuickToRead(uint64_t (*read)()) {
  // A plain read takes tens of nanoseconds, and a trapped one hundreds.
  constexpr uint64_t kSlowReadNs = 100;
  constexpr uint64_t kReads = 64;
  for (int tries = 0; tries < 4; ++tries) {  // One may be disturbed.
    const uint64_t start_ns = MonotonicNs();
    for (uint64_t count = 0; count < kReads; ++count) read();
    if (MonotonicNs() - start_ns < kSlowReadNs * kReads) return true;
  }
  return false;
}

Period Period::Now() {
  const uint64_t now = UnixNs();
  return {now, now, UptimeNs()};
}

Period Period::Next() const {
  constexpr uint64_t kSmallestJumpNs = 1'000'000'000;
  Period next = Now();
  const uint64_t length_ns =
      std::max<uint64_t>(next.end_uptime_ns - end_uptime_ns, 1);
  next.start_unix_ns = Elapsed(length_ns, next.end_unix_ns);
  if (Distance(next.start_unix_ns, end_unix_ns) < kSmallestJumpNs &&
      end_unix_ns < next.end_unix_ns)
    next.start_unix_ns = end_unix_ns;
  return next;
}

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

}  // namespace opscope::platform
