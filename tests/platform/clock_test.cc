#include "opscope/platform/clock.h"

#include <gtest/gtest.h>

namespace opscope::platform {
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

TEST(TickRate, RoundsDownAndSurvivesLongDurations) {
  const TickRate rate(0.375);
  EXPECT_EQ(rate.ToNs(7), 2U);
  EXPECT_EQ(rate.ToNs(uint64_t{8} << 50), uint64_t{3} << 50);
  EXPECT_EQ(Elapsed(10, 3), 0U);
}

TEST(TickRate, AgreesWithTheSystemClock) {
  const TickRate rate = TickRate::OfThisMachine();
  // Whatever delays this thread, the outer interval contains the inner ones.
  const uint64_t outer_start = MonotonicNs();
  const uint64_t start = Ticks();
  const uint64_t inner_start = MonotonicNs();
  uint64_t inner_ns = 0;
  while (inner_ns < 20'000'000) inner_ns = MonotonicNs() - inner_start;
  const auto ns = static_cast<double>(rate.ToNs(Ticks() - start));
  EXPECT_LT(ns, static_cast<double>(MonotonicNs() - outer_start) * 1.002);
  EXPECT_GT(ns, static_cast<double>(inner_ns) * 0.998);
}

}  // namespace
}  // namespace opscope::platform
