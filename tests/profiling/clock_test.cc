#include "opscope/profiling/clock.h"

#include <gtest/gtest.h>

namespace opscope::profiling {
namespace {

constexpr uint64_t kHertz = 25'000'000;

uint64_t ReadTrappedCounter() {
  const uint64_t start_ns = MonotonicNs();
  while (MonotonicNs() - start_ns < 500) continue;
  return MonotonicNs() / 40;
}

uint64_t ReadCounter() { return MonotonicNs() / 40; }

TEST(Counter, IsUnsoundWithAnotherRateThanItStates) {
  EXPECT_TRUE(RunsAt(ReadCounter, kHertz));
  for (const uint64_t stated : {uint64_t{0}, uint64_t{1}, kHertz / 2,
                                uint64_t{26'000'000}, uint64_t{UINT32_MAX}})
    EXPECT_FALSE(RunsAt(ReadCounter, stated)) << stated;
  EXPECT_FALSE(RunsAt([] { return uint64_t{7}; }, kHertz));
  EXPECT_FALSE(RunsAt([] { return uint64_t{7}; }, 0));
}

TEST(Counter, IsUnsoundIfTheKernelTrapsItsReads) {
  EXPECT_TRUE(IsQuickToRead([] { return uint64_t{7}; }));
  EXPECT_FALSE(IsQuickToRead(ReadTrappedCounter));
}

TEST(Counter, ThisMachinesTicksAgreeWithItsClock) {
  const TickRate rate = TickRate::OfThisMachine();
  const uint64_t outer_start_ns = MonotonicNs();
  const uint64_t start_ticks = Ticks();
  const uint64_t inner_start_ns = MonotonicNs();
  while (MonotonicNs() - inner_start_ns < 20'000'000) continue;
  const auto ns = static_cast<double>(rate.ToNs(Ticks() - start_ticks));
  EXPECT_GT(ns, 0.98 * 20'000'000);
  EXPECT_LT(ns, 1.02 * static_cast<double>(MonotonicNs() - outer_start_ns));
}

}  // namespace
}  // namespace opscope::profiling
