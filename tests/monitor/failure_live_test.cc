// Failures, cancellation and fallback.

#include <gmock/gmock.h>

#include <atomic>
#include <cstdarg>
#include <thread>

#include "opscope/tests/support/harness.h"
#include "opscope/tests/support/scripted_delegate.h"

namespace opscope::test {
namespace {

using report::EventKind;

void SayAsTheRuntime(Monitor* monitor, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  OpscopeMonitorReportError(monitor->get(), format, arguments);
  va_end(arguments);
}

TEST(Failure, ItsMessageKeepsNoPathInTheReport) {
  Monitor monitor("three");
  ScriptedDelegate delegate({1});
  delegate.on_invoke = [&](TfLiteContext*) {
    SayAsTheRuntime(&monitor, "no fp16/int8 kernel in %s",
                    "/home/user/cache.bin");
    return kTfLiteError;
  };
  Interpreter interpreter("three", monitor.get(), {delegate.get()});
  EXPECT_NE(interpreter.Invoke(), runtime::kOk);
  const Snapshot report(monitor);
  EXPECT_EQ(report.Events(EventKind::Failure).at(0)->message,
            "no fp16/int8 kernel in <path>");
}

TEST(Failure, NamesTheNodeAndStaysOutOfThePercentiles) {
  Monitor monitor("modulo");
  Interpreter interpreter("modulo", monitor.get());
  interpreter.Run(5);
  interpreter.SetInt(0, 0);
  EXPECT_EQ(interpreter.Invoke(), runtime::kError);
  EXPECT_EQ(interpreter.Invoke(), runtime::kError);
  interpreter.SetInt(0, 1);
  interpreter.Run();

  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 8U);
  EXPECT_EQ(report->failed, 2U);
  EXPECT_EQ(report->latency->steady_count, 3U);
  EXPECT_EQ(report->nodes[0].time->steady_count, 3U);
  EXPECT_EQ(report.Count(0, 2), 6U);
  const report::EventT& failure = *report.Events(EventKind::Failure).at(0);
  EXPECT_EQ(failure.node, 1);
  EXPECT_EQ(failure.count, 2U);
}

TEST(Failure, InALoopNamesTheInnerNodeOnce) {
  Monitor monitor("failing_loop");
  EXPECT_EQ(Interpreter("failing_loop", monitor.get()).Invoke(),
            runtime::kError);
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 1U);
  ASSERT_EQ(report.Events(EventKind::Failure).size(), 1U);
  EXPECT_EQ(report.Events(EventKind::Failure)[0]->subgraph, 2);
  EXPECT_EQ(report.Events(EventKind::Failure)[0]->node, 0);
}

TEST(Failure, OfADeferredPrepareDoesNotConvictTheNodeBefore) {
  Monitor monitor("dynamic");
  Interpreter interpreter("dynamic", monitor.get());
  interpreter.SetInt(0, 3);
  EXPECT_EQ(interpreter.Invoke(), runtime::kError);
  const Snapshot report(monitor);
  EXPECT_TRUE(report.Events(EventKind::Failure).empty());
  EXPECT_EQ(report.Events(EventKind::FailureAfter).at(0)->node, 0);
}

TEST(Failure, BeforeAllocationHasNoNodeAndNoTime) {
  Monitor monitor("three");
  Interpreter interpreter("three", monitor.get());
  interpreter.Resize(0, {2, 4});
  EXPECT_EQ(interpreter.Invoke(), runtime::kError);
  const Snapshot report(monitor);
  EXPECT_EQ(report->failed, 1U);
  EXPECT_EQ(report->total_ns, std::nullopt);
  EXPECT_EQ(report.Events(EventKind::Failure).at(0)->node, -1);
}

TEST(Cancellation, DoesNotCountTheNodeThatNeverRan) {
  Monitor monitor("three");
  ScriptedDelegate first({0});
  Interpreter interpreter("three", monitor.get(), {first.get()});
  first.on_invoke = [&](TfLiteContext*) {
    interpreter.Cancel();
    return kTfLiteOk;
  };
  EXPECT_EQ(interpreter.Invoke(), runtime::kCancelled);
  const Snapshot report(monitor);
  EXPECT_EQ(report->failed, 1U);
  EXPECT_EQ(report->cancelled, 1U);
  EXPECT_EQ(report.Runs(0, 0), 1U);
  EXPECT_EQ(report.Count(0, 1), 0U);
  EXPECT_EQ(report.Events(EventKind::Failure).at(0)->code, 8U);
  EXPECT_EQ(report.Events(EventKind::Failure)[0]->node, 1);
}

TEST(Cancellation, InAChainOfNodesDropsOnlyTheLast) {
  Monitor monitor("three");
  ScriptedDelegate first({0});
  Interpreter interpreter("three", monitor.get(), {first.get()});
  interpreter.Run(2);
  first.on_invoke = [&](TfLiteContext*) {
    interpreter.Cancel();
    return kTfLiteOk;
  };
  EXPECT_EQ(interpreter.Invoke(), runtime::kCancelled);
  const Snapshot report(monitor);
  EXPECT_EQ(report.Runs(0, 0), 3U);
  EXPECT_EQ(report.Count(0, 1), 2U);
  EXPECT_EQ(report.Events(EventKind::Failure).at(0)->node, 1);
}

TEST(Cancellation, AnEndlessLoopCanBeReportedWhileItRuns) {
  Monitor monitor("endless");
  Interpreter interpreter("endless_loop", monitor.get());
  std::thread runner([&] { EXPECT_NE(interpreter.Invoke(), runtime::kOk); });
  while (Snapshot(monitor)->nodes.at(2).time == nullptr)
    std::this_thread::yield();
  EXPECT_EQ(Snapshot(monitor)->inferences, 0U);
  interpreter.Cancel();
  runner.join();
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 1U);
  EXPECT_EQ(report->failed, 1U);
}

TEST(Fallback, MovesEveryNodeToTheCpuAndKeepsThePartitionsTime) {
  Monitor monitor("three");
  ScriptedDelegate flaky({0, 1});
  TfLiteInterpreterOptions* options = Runtime().CreateOptions(monitor.get());
  Runtime().Find<void(TfLiteInterpreterOptions*, bool)>(
      "TfLiteInterpreterOptionsSetEnableDelegateFallback")(options, true);
  Interpreter interpreter(options, "three", {flaky.get()});
  interpreter.Run(2);
  flaky.on_invoke = [](TfLiteContext*) { return kTfLiteError; };
  EXPECT_EQ(interpreter.Invoke(), runtime::kDelegateError);
  interpreter.Run(3);

  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 7U);
  EXPECT_EQ(report->failed, 1U);
  EXPECT_EQ(report->plans.size(), 2U);
  for (const auto& node : report->nodes) {
    EXPECT_EQ(node.placement, analysis::Placement::kCpu);
  }
  EXPECT_EQ(report.Count(0, 0), 4U);
  EXPECT_FALSE(report->partitions.at(0).active);
  EXPECT_EQ(report->partitions[0].time->count, 3U);
  EXPECT_EQ(report.Events(EventKind::Failure).at(0)->detail, "Scripted");
}

TEST(Delegation, ALateFailureUndoesTheEarlierDelegates) {
  Monitor monitor("three");
  const auto xnnpack = Xnnpack();
  ScriptedDelegate broken({});
  broken.on_prepare = [](TfLiteContext*) { return kTfLiteError; };
  Interpreter interpreter("three", monitor.get(), {xnnpack.get()});
  interpreter.Run();
  EXPECT_EQ(Runtime().Find<int(TfLiteInterpreter*, TfLiteDelegate*)>(
                "TfLiteInterpreterModifyGraphWithDelegate")(
                interpreter.interpreter(), broken.get()),
            kTfLiteDelegateError);
  interpreter.Reset();
  interpreter.Run(2);
  const Snapshot report(monitor);
  EXPECT_EQ(report.Count(0, 2), 2U);
  EXPECT_EQ(report.Runs(0, 2), 3U);
  EXPECT_EQ(report.Events(EventKind::Delegation).at(1)->code, 2U);
}

}  // namespace
}  // namespace opscope::test
