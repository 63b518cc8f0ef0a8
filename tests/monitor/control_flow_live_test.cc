// Subgraphs, signatures and changing shapes, on the CPU and under XNNPACK.

#include <gmock/gmock.h>

#include "opscope/profiling/event_buffer.h"
#include "opscope/profiling/limits.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

class ControlFlow : public ::testing::TestWithParam<bool> {
 protected:
  std::vector<TfLiteDelegate*> delegates() const {
    return std::vector(GetParam() ? 1 : 0, xnnpack_.get());
  }

  Monitor monitor_ = SamplingEveryRun();
  const cli::OwnedDelegate xnnpack_ = Xnnpack();
};

INSTANTIATE_TEST_SUITE_P(, ControlFlow, ::testing::Bool(),
                         [](const auto& info) {
                           return info.param ? "Xnnpack" : "Cpu";
                         });

TEST_P(ControlFlow, WhileIsOneInferenceAndItsChildrenAreNotCountedTwice) {
  Interpreter interpreter("loop", monitor_.get(), delegates());
  interpreter.SetInt(0, 7);
  interpreter.Run(3);
  const Snapshot report(monitor_);
  EXPECT_EQ(report->inferences, 3U);
  EXPECT_EQ(report.Count(0, 0), 3U);
  EXPECT_EQ(report.Runs(1, 0), 24U);
  EXPECT_EQ(report.Runs(2, 0), 21U);
  EXPECT_EQ(report.Runs(2, 1), 21U);
  EXPECT_EQ(report->partitions.empty(), !GetParam());
  for (const auto& partition : report->partitions) {
    EXPECT_EQ(partition.partition.sampled.count(), partition.time->count);
  }
  EXPECT_EQ(report->lost_events, 0U);
}

TEST_P(ControlFlow, ALoopMayOutgrowTheBuffer) {
  constexpr uint64_t kIterations = 10 * profiling::EventBuffer::kCapacity;
  Interpreter interpreter("loop", monitor_.get(), delegates());
  interpreter.SetInt(0, kIterations);
  interpreter.Run(2);
  const Snapshot report(monitor_);
  EXPECT_EQ(report->inferences, 2U);
  EXPECT_EQ(report.Count(0, 0), 2U);
  EXPECT_EQ(report.Runs(2, 1), 2 * kIterations);
  EXPECT_EQ(report->total_ns, report->latency->total);
  EXPECT_EQ(report->lost_events, 0U);
}

TEST_P(ControlFlow, ALoopMayResizeItsBody) {
  if (GetParam() && RuntimeMinor() < 21) {  // XNNPACK refuses dynamic tensors.
    EXPECT_ANY_THROW(Interpreter("growing_loop", monitor_.get(), delegates()));
    EXPECT_EQ(
        Snapshot(monitor_).Events(report::EventKind::Delegation).at(0)->code,
        3U);
    return;
  }
  Interpreter interpreter("growing_loop", monitor_.get(), delegates());
  interpreter.SetInt(0, 5);
  interpreter.Run(3);
  EXPECT_EQ(interpreter.Outputs()[0].size(), sizeof(float) * 6 * 4);
  const Snapshot report(monitor_);
  EXPECT_EQ(report->inferences, 3U);
  for (int node = 0; node < 3; ++node) EXPECT_EQ(report.Runs(2, node), 15U);
  EXPECT_EQ(report->lost_events, 0U);
}

TEST_P(ControlFlow, IfCountsEachBranch) {
  Interpreter interpreter("branch", monitor_.get(), delegates());
  interpreter.SetInt(0, 1);
  interpreter.Run(2);
  EXPECT_EQ(Snapshot(monitor_).json()["nodes"][3]["count"], 0);
  interpreter.SetInt(0, 0);
  interpreter.Run(5);
  const Snapshot report(monitor_);
  EXPECT_EQ(report->inferences, 7U);
  EXPECT_EQ(report.Runs(1, 0), 2U);
  EXPECT_EQ(report.Runs(2, 0), 5U);
  EXPECT_EQ(report.Count(2, 1), 5U);
}

// Some versions of XNNPACK refuse the resized graph, with or without opscope.
TEST_P(ControlFlow, AResizeReachesTheBranches) {
  const auto successes = [&](OpscopeMonitor* monitor) {
    Interpreter interpreter("branch", monitor, delegates());
    uint64_t count = 0;
    for (const int rows : {1, 3}) {
      interpreter.Resize(1, {rows, 4});
      if (Runtime().InterpreterAllocateTensors(interpreter.interpreter()) != 0)
        break;
      interpreter.Reset();
      interpreter.SetInt(0, 1);
      interpreter.Run();
      ++count;
    }
    return count;
  };
  const uint64_t expected = successes(nullptr);
  EXPECT_EQ(successes(monitor_.get()), expected);
  const Snapshot report(monitor_);
  EXPECT_EQ(report->plans.size(), expected);
  EXPECT_EQ(report.Runs(1, 0), expected);
  EXPECT_EQ(report->lost_events, 0U);
}

TEST_P(ControlFlow, CallOnceRunsItsChildOnce) {
  Interpreter("call_once", monitor_.get(), delegates()).Run(4);
  const Snapshot report(monitor_);
  EXPECT_EQ(report->inferences, 4U);
  EXPECT_EQ(report.Count(0, 0), 4U);
  EXPECT_EQ(report.Count(1, 0), 1U);
}

TEST_P(ControlFlow, EachSignatureHasItsOwnPlanAndWarmUp) {
  Interpreter interpreter("signatures", monitor_.get(), delegates());
  for (int round = 0; round < 5; ++round) {
    for (const char* key : {"short", "long", "long"}) {
      interpreter.SelectSignature(key);
      interpreter.Reset();
      interpreter.Run();
    }
  }
  const Snapshot report(monitor_);
  EXPECT_EQ(report.Runs(0, 0), 5U);
  EXPECT_EQ(report.Runs(1, 4), 10U);
  ASSERT_EQ(report->plans.size(), 2U);
  EXPECT_EQ(report->plans[0]->entry_subgraph, 1);
  EXPECT_EQ(report->plans[0]->latency->steady_count, 7U);
  EXPECT_EQ(report->plans[1]->latency->steady_count, 2U);
}

TEST_P(ControlFlow, AResizeStartsANewPlanAndReturnsToTheOld) {
  Interpreter interpreter("mixed", monitor_.get(), delegates());
  for (const int rows : {1, 1000, 1}) {
    interpreter.Resize(0, {rows, 8});
    interpreter.Reset();
    interpreter.Run(2);
  }
  const Snapshot report(monitor_);
  ASSERT_EQ(report->plans.size(), 2U);
  EXPECT_EQ(report->plans[0]->inferences, 4U);
  EXPECT_THAT(report->plans[1]->inputs.at(0)->shape,
              ::testing::ElementsAre(1000, 8));
  EXPECT_GE(report->arena_bytes, 2 * 32000U);
  for (int node = 0; node < 4; ++node) EXPECT_EQ(report.Runs(0, node), 6U);
  EXPECT_EQ(report->lost_events, 0U);
}

TEST_P(ControlFlow, ANewShapeDoesNotStartWarmUpAgain) {
  Interpreter interpreter("mixed", monitor_.get(), delegates());
  for (int rows = 1; rows <= 20; ++rows) {
    interpreter.Resize(0, {rows, 8});
    interpreter.Reset();
    interpreter.Run();
  }
  const Snapshot report(monitor_);
  uint64_t steady = 0;
  for (const auto& plan : report->plans) steady += plan->latency->steady_count;
  EXPECT_EQ(steady, 17U);
}

TEST_P(ControlFlow, EndlessNewShapesShareOnePlan) {
  Interpreter interpreter("mixed", monitor_.get(), delegates());
  for (int rows = 1; rows <= 300; ++rows) {
    interpreter.Resize(0, {rows, 8});
    interpreter.Reset();
    interpreter.Run();
  }
  const Snapshot report(monitor_);
  EXPECT_EQ(report.Count(0, 2), 300U);
  EXPECT_LE(report->plans.size(), 5U);
  EXPECT_TRUE(report->plans[0]->shapes_vary);
}

TEST(DynamicTensors, AreFollowed) {
  Monitor monitor("dynamic");
  Interpreter interpreter("dynamic", monitor.get());
  for (const int size : {1, 4, 1}) {
    interpreter.SetInt(0, size);
    interpreter.Run();
  }
  const Snapshot report(monitor);
  EXPECT_EQ(report.Count(0, 0), 3U);
  EXPECT_EQ(report.Count(0, 1), 3U);
}

}  // namespace
}  // namespace opscope::test
