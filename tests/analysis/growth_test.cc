#include "opscope/analysis/memory/growth.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "opscope/profiling/memory_history.h"

namespace opscope::analysis {
namespace {

constexpr uint64_t kSamples = 5000;

template <typename Function>
std::vector<report::MemorySample> CurveOf(Function bytes_at) {
  profiling::MemoryCurve curve;
  for (uint64_t i = 0; i < kSamples; ++i)
    curve.Add({i * 1'000'000, bytes_at(i), bytes_at(i), bytes_at(i)});
  return curve.Read();
}

template <typename Function>
bool Grows(Function bytes_at) {
  return SteadyGrowthOf(CurveOf(bytes_at), 0, 0, /*min_bytes=*/1000)
      .has_value();
}

TEST(Growth, IsSteadyOnlyIfTheFloorKeepsRising) {
  EXPECT_TRUE(Grows([](uint64_t i) { return i; }));
  EXPECT_TRUE(Grows([](uint64_t i) { return i / 400 * 4096; }));
  EXPECT_TRUE(Grows([](uint64_t i) { return i + i % 7 * 5000; }));
  EXPECT_FALSE(
      Grows([](uint64_t i) -> uint64_t { return i < 2500 ? 0 : 1'000'000; }));
  EXPECT_FALSE(
      Grows([](uint64_t i) { return std::min<uint64_t>(i, 2000) * 100; }));
  EXPECT_FALSE(Grows([](uint64_t i) { return i % 100 * 1000; }));
  EXPECT_FALSE(Grows([](uint64_t i) { return i / 10; }));
}

TEST(Growth, ThatTheMonitorsOwnStatisticsExplainIsNoFinding) {
  report::ModelT model;
  report::MemoryHistoryT& history = report::Ensure(model.memory);
  history.first_inference_ns = 1;
  history.process = CurveOf([](uint64_t i) { return i * 400; });
  EXPECT_EQ(FindGrowth(model).size(), 1U);
  report::SubgraphT& subgraph = report::Append(model.subgraphs);
  for (int i = 0; i < 2000; ++i) report::Append(subgraph.nodes);
  EXPECT_EQ(FindGrowth(model).size(), 0U);
}

TEST(MemoryCurve, StaysBoundedAndKeepsItsExtremes) {
  const auto curve = CurveOf([](uint64_t i) -> uint64_t {
    return i == 1234 ? 900 : i == 77 ? 1 : 50;
  });
  EXPECT_LE(curve.size(), profiling::MemoryCurve::kCapacity);
  EXPECT_GE(curve.size(), profiling::MemoryCurve::kCapacity / 3);
  uint64_t low = UINT64_MAX;
  uint64_t high = 0;
  for (const report::MemorySample& sample : curve) {
    low = std::min(low, sample.low());
    high = std::max(high, sample.high());
  }
  EXPECT_EQ(low, 1U);
  EXPECT_EQ(high, 900U);
}

}  // namespace
}  // namespace opscope::analysis
