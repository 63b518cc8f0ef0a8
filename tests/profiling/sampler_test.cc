#include "opscope/profiling/sampler.h"

#include <gtest/gtest.h>

namespace opscope::profiling {
namespace {

TEST(Sampler, SpendsItsBudget) {
  const auto samples = [](double budget) {
    Sampler sampler(budget);
    int count = 0;
    for (int i = 0; i < 10000; ++i) {
      const bool sampled = sampler.ShouldSample(i == 0 || i == 3);
      count += sampled ? 1 : 0;
      sampler.OnInference(1'000'000, sampled ? 30'000 : 0, /*was_slow=*/false);
    }
    return count;
  };
  EXPECT_EQ(samples(0), 0);
  EXPECT_EQ(samples(1), 10000);
  // A sample costs 30 us, and a run earns 1 us.
  EXPECT_NEAR(samples(0.001), 333, 2);
}

TEST(Sampler, AnOutlierRaisesTheRateForAWhileAndIsPaidFor) {
  Sampler sampler(0.0006);
  const auto samples_in = [&](int inferences, bool first_is_slow) {
    int samples = 0;
    for (int i = 0; i < inferences; ++i) {
      const bool sampled = sampler.ShouldSample(false);
      samples += sampled ? 1 : 0;
      sampler.OnInference(1'000'000, sampled ? 30'000 : 0,
                          first_is_slow && i == 0);
    }
    return samples;
  };
  EXPECT_EQ(samples_in(99, false), 2);
  EXPECT_NEAR(samples_in(100, true), 64, 1);
  EXPECT_LE(samples_in(100, true), 2);
  samples_in(4000, false);
  EXPECT_NEAR(samples_in(100, true), 64, 2);
}

}  // namespace
}  // namespace opscope::profiling
