#include "opscope/profiling/flight_recorder.h"

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <vector>

namespace opscope::profiling {
namespace {

constexpr uint64_t kStartTicks = 1'000'000;

uint64_t NsOf(uint64_t ticks) {
  return platform::TickRate::OfThisMachine().ToNs(ticks);
}

report::TimelineT LatestOf(FlightRecorder& recorder) {
  recorder.Finish(/*ns=*/1, /*status=*/0, /*steady=*/false, {});
  report::PlanT plan;
  recorder.Read(Plan(), plan);
  return *plan.timelines.at(0);
}

TEST(AFlight, KeepsTimesThatPass32Bits) {
  constexpr uint64_t kLongTicks = uint64_t{100} << 32;
  FlightRecorder recorder;
  recorder.Reserve(4);
  Flight& flight = recorder.Resume(kStartTicks, /*from_start=*/true);
  const std::array<uint64_t, 2> ends = {kStartTicks + 4096,
                                        kStartTicks + 12288};
  flight.AddChain(7, kStartTicks, ends.data(), ends.size());
  flight.AddKernel(9, /*id=*/12345, /*ns=*/65536);
  const uint64_t end = ends[1] + kLongTicks;
  flight.AddChain(9, ends[1], &end, 1);

  const std::vector<report::Span> spans = LatestOf(recorder).spans;
  ASSERT_EQ(spans.size(), 4U);
  EXPECT_EQ(spans[1].step(), 8U);
  EXPECT_EQ(spans[1].start_ns(), NsOf(4096));
  EXPECT_EQ(spans[1].ns(), NsOf(12288) - NsOf(4096));
  EXPECT_EQ(spans[2].kernel(), 12345U);
  EXPECT_EQ(spans[2].ns(), 65536U);
  EXPECT_EQ(spans[3].ns(), NsOf(12288 + kLongTicks) - NsOf(12288));
}

TEST(AFlight, KeepsSpansWithinTheirChainWhenTheClockJumpsBack) {
  FlightRecorder recorder;
  recorder.Reserve(3);
  Flight& flight = recorder.Resume(kStartTicks, /*from_start=*/true);
  const std::array<uint64_t, 3> ends = {kStartTicks + 100, kStartTicks - 5,
                                        kStartTicks + 9000};
  flight.AddChain(0, kStartTicks, ends.data(), ends.size());
  const std::vector<report::Span> spans = LatestOf(recorder).spans;
  ASSERT_EQ(spans.size(), 3U);
  for (const report::Span& span : spans)
    EXPECT_LE(span.start_ns() + span.ns(), NsOf(9000));
}

TEST(AFlight, KeepsItsSpansWhenRoomIsMadeForMore) {
  FlightRecorder recorder;
  Flight& flight = recorder.Resume(kStartTicks, /*from_start=*/true);
  for (uint32_t step = 0; step < 2000; ++step) {
    recorder.Reserve(1);
    const uint64_t end = kStartTicks + step + 1;
    flight.AddChain(step, end - 1, &end, 1);
  }
  const report::TimelineT timeline = LatestOf(recorder);
  EXPECT_FALSE(timeline.is_partial);
  ASSERT_EQ(timeline.spans.size(), 2000U);
  for (uint32_t step = 0; step < 2000; ++step)
    ASSERT_EQ(timeline.spans[step].step(), step);
}

}  // namespace
}  // namespace opscope::profiling
