// A delegate or an app that goes past each limit on series.

#include <gtest/gtest.h>

#include "opscope/profiling/limits.h"
#include "opscope/tests/support/allocations.h"
#include "opscope/tests/support/harness.h"
#include "opscope/tests/support/scripted_delegate.h"

namespace opscope::test {
namespace {

using Type = Profiler::EventType;

class Limits : public ::testing::Test {
 protected:
  // One inference that sends `count` events, each with a new name.
  void SendDistinct(Type type, uint32_t count) {
    vendor_.on_invoke = [&](TfLiteContext* context) {
      for (uint32_t i = 0; i < count; ++i, ++sent_) {
        ProfilerOf(context)->AddEvent(std::to_string(sent_).c_str(), type, 1,
                                      sent_, 0);
      }
      return kTfLiteOk;
    };
    interpreter_.Run();
  }

  Monitor monitor_{"three"};
  ScriptedDelegate vendor_{{0, 1}};
  Interpreter interpreter_{"three", monitor_.get(), {vendor_.get()}};
  uint32_t sent_ = 0;
};

TEST_F(Limits, KernelsPastTheirsAreCountedAndTakeNoMemory) {
  const int64_t empty = HeapBytes();
  SendDistinct(Type::DELEGATE_OPERATOR_INVOKE_EVENT,
               profiling::kMaxKernelsPerPlan);
  const int64_t full = HeapBytes();
  EXPECT_LT(full - empty, 48 << 20);
  SendDistinct(Type::DELEGATE_OPERATOR_INVOKE_EVENT, 5000);
  EXPECT_LT(HeapBytes() - full, 4096);
  const Snapshot report(monitor_);
  EXPECT_EQ(report->partitions.at(0).partition.kernels.size(),
            profiling::kMaxKernelsPerPlan);
  EXPECT_EQ(report.Lost("too_many_kernels"), 5000U);
}

TEST_F(Limits, EventsPastTheirsAreCountedUntilTheNextReset) {
  SendDistinct(Type::TELEMETRY_DELEGATE_EVENT,
               profiling::kMaxDistinctEvents + 100);
  const Snapshot full(monitor_, Reset::kYes);
  EXPECT_EQ(full->model->events.size(), profiling::kMaxDistinctEvents);
  EXPECT_EQ(full.Events(report::EventKind::Status).size() +
                full.Lost("too_many_events"),
            sent_);
  SendDistinct(Type::TELEMETRY_DELEGATE_EVENT, 1);
  EXPECT_EQ(Snapshot(monitor_).Events(report::EventKind::Status).size(), 1U);
}

TEST_F(Limits, ThatOnEventsStartsAgainAtEachReset) {
  for (int window = 0; window < 3; ++window) {
    SendDistinct(Type::TELEMETRY_DELEGATE_EVENT, 3000);
    const Snapshot report(monitor_, Reset::kYes);
    EXPECT_EQ(report.Events(report::EventKind::Status).size(), 3000U);
    EXPECT_EQ(report.Lost("too_many_events"), 0U);
  }
}

TEST_F(Limits, InferencesPastThatOnPlansAreCountedWithoutDetail) {
  constexpr int kThreadCounts = profiling::kMaxPlans + 10;
  for (int threads = 1; threads <= kThreadCounts; ++threads) {
    // The probe reads this, and a chain of additions starts no threads.
    TfLiteInterpreterOptions* options = Runtime().CreateOptions(monitor_.get());
    Runtime().InterpreterOptionsSetNumThreads(options, threads);
    Interpreter(options, "three").Run();
  }
  const Snapshot report(monitor_);
  EXPECT_EQ(report->inferences, uint64_t{kThreadCounts});
  EXPECT_EQ(report->plans.size(), profiling::kMaxPlans);
  EXPECT_EQ(report.Count(0, 2) * 3 + report.Lost("unknown_node"),
            uint64_t{kThreadCounts} * 3);
}

}  // namespace
}  // namespace opscope::test
