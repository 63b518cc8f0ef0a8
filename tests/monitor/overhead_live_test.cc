// What keeps opscope cheap, and what it says of its own cost.

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <chrono>
#include <ctime>
#include <thread>

#include "opscope/analysis/render/describe.h"
#include "opscope/platform/clock.h"
#include "opscope/profiling/sampler.h"
#include "opscope/tests/support/harness.h"

namespace {

thread_local uint64_t clock_reads = 0;
thread_local uint64_t cpu_clock_reads = 0;

// As on a busy core, where reading the CPU clock makes Linux switch threads.
constexpr std::chrono::nanoseconds kWait = std::chrono::milliseconds(20);
thread_local bool core_is_busy = false;
thread_local uint64_t waited_ns = 0;

}  // namespace

// The runtime's calls come here too.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) int clock_gettime(
    clockid_t clock, timespec* time) noexcept {
  static auto* const real = reinterpret_cast<decltype(&clock_gettime)>(
      dlsym(RTLD_NEXT, "clock_gettime"));
  ++clock_reads;
  if (clock == CLOCK_THREAD_CPUTIME_ID) ++cpu_clock_reads;
  const int result = real(clock, time);
  if (core_is_busy && clock == CLOCK_THREAD_CPUTIME_ID) {
    std::this_thread::sleep_for(kWait);
    waited_ns += kWait.count();
  }
  return result;
}

namespace opscope::test {
namespace {

uint64_t ClockReadsInARun(Interpreter& interpreter) {
  const uint64_t before = clock_reads;
  interpreter.Run();
  return clock_reads - before;
}

TEST(XnnpackTimers, RunOnlyWhenKernelsAreSampled) {
  for (const bool as_delegate : {false, true}) {
    Monitor monitor = SamplingEveryRun();
    const Delegate ours = AsDelegate(monitor);
    const auto xnnpack = Xnnpack();
    std::vector<TfLiteDelegate*> delegates = {xnnpack.get()};
    if (as_delegate) delegates.insert(delegates.begin(), ours.get());
    Interpreter interpreter("chain", as_delegate ? nullptr : monitor.get(),
                            delegates);
    EXPECT_GT(ClockReadsInARun(interpreter), 500U);
    const std::vector<std::string> outputs = interpreter.Outputs();
    monitor.SetLevel(kOpscopeLevelNodes);
    interpreter.Run();
    EXPECT_LT(ClockReadsInARun(interpreter), 5U);
    EXPECT_EQ(interpreter.Outputs(), outputs);
    monitor.SetLevel(kOpscopeLevelKernels);
    EXPECT_GT(ClockReadsInARun(interpreter), 500U);
    EXPECT_EQ(Snapshot(monitor)->partitions.at(0).partition.sampled.count(),
              2U);
  }
}

TEST(Evidence, TakesSystemCallsOnlyAsFarAsItsBudgetPaysForThem) {
  Monitor monitor("three");
  Interpreter interpreter("three", monitor.get());
  interpreter.Run(100);
  constexpr int kInferences = 200;
  const uint64_t before = cpu_clock_reads;
  for (int i = 0; i < kInferences; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    interpreter.Run();
  }
  // Those of a slow inference's burst are on top of the few that age brings.
  EXPECT_LT(cpu_clock_reads - before,
            kInferences / 4 + profiling::Sampler::kBurstInferences);
  EXPECT_GT(cpu_clock_reads - before, 0U);
}

TEST(WaitingInferences, AreNeverLeftOutOfAReport) {
  Monitor monitor("three");
  Interpreter interpreter("three", monitor.get());
  uint64_t inferences = 0;
  for (const int more : {4, 1, 2, 100, 1}) {
    for (int i = 0; i < more; ++i, ++inferences) {
      const ScopedCall call(monitor);
      interpreter.Run();
    }
    const Snapshot report(monitor);
    EXPECT_EQ(report.Count(0, 2), inferences);
    EXPECT_EQ(report->call->count, inferences);
  }
}

TEST(LevelOff, CanBeLeftAgain) {
  Monitor monitor("three");
  Interpreter interpreter("three", monitor.get());
  for (int i = 0; i < 6; ++i) {
    monitor.SetLevel(i % 2 == 0 ? kOpscopeLevelOff : kOpscopeLevelKernels);
    interpreter.Run();
  }
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 3U);
  EXPECT_EQ(report.Count(0, 0), 3U);
}

TEST(OwnOverhead, CoversSteadyInferencesAndIsUnknownBefore) {
  Monitor monitor("chain");
  Interpreter interpreter("chain", monitor.get());
  interpreter.Run(3);
  EXPECT_TRUE(Snapshot(monitor).json()["overhead"].is_null());
  interpreter.Run(20);
  const Snapshot report(monitor);
  const analysis::Json overhead = report.json()["overhead"];
  EXPECT_EQ(overhead["inferences"], report->latency->steady_count);
  EXPECT_EQ(overhead["inference_ns"], report->latency->steady_total);
  // The timed work comes on top of one read per node.
  EXPECT_GT(overhead["own_ns"], report->latency->steady_count * 501 *
                                    platform::PicosecondsPerRead() / 1000);
  EXPECT_THAT(analysis::DescribeCaveats(*report),
              ::testing::Contains(::testing::HasSubstr("opscope took about")));
}

TEST(OwnOverhead, LeavesAWaitForTheCoreToTheInference) {
  Monitor monitor("three");
  Interpreter interpreter("three", monitor.get());
  std::this_thread::sleep_for(6 * kWait);  // So that the first start is read.
  core_is_busy = true;
  interpreter.Run(3);
  waited_ns = 0;
  constexpr uint64_t kInferences = 21;
  interpreter.Run(kInferences);
  core_is_busy = false;
  ASSERT_GT(waited_ns, kInferences * kWait.count()) << "no wait at an end";
  const Snapshot report(monitor);
  EXPECT_GE(report->latency->steady_total, waited_ns * 99 / 100);
  EXPECT_LT(report->overhead->own_ns, kWait.count() * 2);
}

}  // namespace
}  // namespace opscope::test
