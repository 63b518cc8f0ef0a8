// Several interpreters, and readers, at once.

#include <gmock/gmock.h>

#include <atomic>
#include <functional>
#include <thread>

#include "opscope/analysis/model/load.h"
#include "opscope/report/merge.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

constexpr uint64_t kThreads = 6;

void OnThreads(const std::function<void()>& work) {
  std::vector<std::thread> threads(kThreads);
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
}

TEST(Threads, ResettingReportsAddUpToEveryInference) {
  Monitor monitor("chain");
  std::atomic<bool> done{false};
  report::ReportT sum;
  const auto take = [&] {
    report::ReportT window = Snapshot(monitor, Reset::kYes).report();
    report::MergeReport(window, sum);
  };
  std::thread reader([&] {
    while (!done) take();
  });
  OnThreads([&] { Interpreter("chain", monitor.get()).Run(500); });
  done = true;
  reader.join();
  take();

  uint64_t inferences = 0;
  for (const analysis::ModelSummary& model : analysis::Summarize(sum)) {
    inferences += model.inferences;
    EXPECT_EQ(model.lost_events, 0U);
    if (model.inferences == 0) continue;
    EXPECT_EQ(model.first->count, kThreads);
    EXPECT_EQ(model.total_ns, model.latency->total);
    for (const auto& node : model.nodes)
      ASSERT_EQ(node.time->count, kThreads * 500);
  }
  EXPECT_EQ(inferences, kThreads * 500);
}

TEST(Threads, TheLevelMayChangeAtAnyMoment) {
  Monitor monitor = SamplingEveryRun();
  std::atomic<bool> done{false};
  std::thread switcher([&] {
    for (int i = 0; !done; ++i)
      monitor.SetLevel(static_cast<OpscopeLevel>(1 + i % 3));
  });
  OnThreads([&] {
    const auto xnnpack = Xnnpack();
    Interpreter interpreter("loop", monitor.get(), {xnnpack.get()});
    interpreter.SetInt(0, 20);
    interpreter.Run(200);
  });
  done = true;
  switcher.join();
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, kThreads * 200);
  EXPECT_EQ(report.Runs(2, 1), report->detailed.count() * 20);
}

TEST(Threads, AnInterpreterMayMoveBetweenThreads) {
  Monitor monitor("three");
  Interpreter interpreter("three", monitor.get());
  for (int i = 0; i < 10; ++i) std::thread([&] { interpreter.Run(); }).join();
  EXPECT_EQ(Snapshot(monitor).Count(0, 2), 10U);
}

TEST(SharedOptions, KeepOutputsAndCountsAcrossThreads) {
  Interpreter plain("loop", nullptr);
  plain.SetInt(0, 9);
  plain.Run();
  Monitor monitor("loop");
  TfLiteInterpreterOptions* options = Runtime().CreateOptions(monitor.get());
  OnThreads([&] {
    for (int round = 0; round < 10; ++round) {
      const auto xnnpack = Xnnpack();
      Interpreter interpreter(CopyOptions(options), "loop", {xnnpack.get()});
      interpreter.SetInt(0, 9);
      interpreter.Run(20);
      EXPECT_EQ(interpreter.Outputs(), plain.Outputs());
    }
  });
  Runtime().InterpreterOptionsDelete(options);
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, kThreads * 200);
  EXPECT_EQ(report->latency->count, kThreads * 200);
  EXPECT_EQ(report->failed, 0U);
}

TEST(SharedOptions, NeverTouchADeletedInterpreter) {
  Monitor monitor("mixed");
  const auto xnnpack = Xnnpack();
  TfLiteInterpreterOptions* options = Runtime().CreateOptions(monitor.get());
  Runtime().InterpreterOptionsAddDelegate(options, xnnpack.get());
  auto first = std::make_unique<Interpreter>(CopyOptions(options), "mixed");
  first->Run(2);
  Interpreter second(CopyOptions(options), "mixed");
  auto third = std::make_unique<Interpreter>(options, "mixed");
  first->Run();
  first.reset();
  third.reset();
  second.Run();
  second.Resize(0, {5, 8});
  second.Reset();
  second.Run();
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 5U);
  EXPECT_EQ(report->detailed.count(), 2U);
  EXPECT_EQ(report.Count(0, 2), 2U);
}

}  // namespace
}  // namespace opscope::test
