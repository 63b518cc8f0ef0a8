// The cycle counter, and what else the hot path needs from the processor.

#ifndef OPSCOPE_PLATFORM_CLOCK_H_
#define OPSCOPE_PLATFORM_CLOCK_H_

#include <pthread.h>

#include <atomic>
#include <cstdint>

namespace opscope::platform {

// On Linux it stands still while the device is suspended.
uint64_t MonotonicNs();
// Monotonic too, and counts the time in suspend.
uint64_t UptimeNs();
// The wall clock, which can jump either way.
uint64_t UnixNs();

#if defined(__aarch64__)
inline uint64_t ReadArmCounter() {
  uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

// Set once, by TickRate::OfThisMachine.
inline std::atomic<bool> is_arm_counter_sound{false};
#endif

// Call TickRate::OfThisMachine first, which settles what a tick is.
inline uint64_t Ticks() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  return __builtin_expect(is_arm_counter_sound.load(std::memory_order_relaxed),
                          1)
             ? ReadArmCounter()
             : UptimeNs();
#else
  return UptimeNs();
#endif
}

// Whether a counter runs at `hertz`, by the monotonic clock. Some chips state 0
// or nonsense. Takes 0.2 ms.
bool RunsAt(uint64_t (*read)(), uint64_t hertz);
// False where the kernel traps each read, as it does to work around some chips.
bool IsQuickToRead(uint64_t (*read)());

// What one call of Ticks takes. The first call of this measures it.
uint64_t PicosecondsPerRead();

// Distinct among running threads, and never 0.
inline uintptr_t CurrentThread() {
#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
  return reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
#else
  return (uintptr_t)pthread_self();  // NOLINT: a pointer or an integer.
#endif
}

// Converts ticks to nanoseconds, rounding down, so that converted parts never
// add up to more than their converted whole.
class TickRate {
 public:
  explicit TickRate(double ns_per_tick)
      : scaled_(static_cast<uint64_t>(ns_per_tick * 0x1p32)) {}

  // The first call takes 0.2 ms to measure or check the rate.
  static TickRate OfThisMachine();

  uint64_t ToNs(uint64_t ticks) const {
#if defined(__SIZEOF_INT128__)
    return static_cast<uint64_t>((static_cast<__uint128_t>(ticks) * scaled_) >>
                                 32);
#else
    const uint64_t low = ticks & UINT32_MAX;
    return (ticks >> 32) * scaled_ + low * (scaled_ >> 32) +
           ((low * (scaled_ & UINT32_MAX)) >> 32);
#endif
  }

 private:
  uint64_t scaled_;
};

// Ticks as nanoseconds since 1970, by one reading of both clocks per process:
// it never jumps, and may drift from the system's time.
class Epoch {
 public:
  static const Epoch& OfThisProcess();

  uint64_t ToUnixNs(uint64_t ticks) const {
    return unix_ns_ + rate_.ToNs(ticks > ticks_ ? ticks - ticks_ : 0);
  }

 private:
  const TickRate rate_ = TickRate::OfThisMachine();
  const uint64_t ticks_ = Ticks();
  const uint64_t unix_ns_ = UnixNs();
};

// A stretch of time, with dates that stay sane when the wall clock jumps.
struct Period {
  // Of no length.
  static Period Now();

  // From this one's end until now. It starts at that end's date, unless the
  // wall clock has jumped: then at today's date less its true length.
  Period Next() const;

  uint64_t start_unix_ns = 0;
  uint64_t end_unix_ns = 0;
  uint64_t end_uptime_ns = 0;
};

// The ticks from `start` to `end`; 0 if the counter went backwards.
inline uint64_t Elapsed(uint64_t start, uint64_t end) {
  return end > start ? end - start : 0;
}

// Between two times, whichever is the later.
inline uint64_t Distance(uint64_t a, uint64_t b) {
  return a > b ? a - b : b - a;
}

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_CLOCK_H_
