// What delegates report through the runtime's own profiler interface.

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "opscope/tests/support/harness.h"
#include "opscope/tests/support/scripted_delegate.h"

namespace opscope::test {
namespace {

using Type = Profiler::EventType;
constexpr Type kInner = Type::DELEGATE_OPERATOR_INVOKE_EVENT;

TfLiteStatus ReportSevenMicroseconds(TfLiteContext* context) {
  ProfilerOf(context)->AddEvent("work", kInner, 7, 0);
  return kTfLiteOk;
}

TEST(DelegateEvents, SpansBecomeKernelsAndNeverNodes) {
  for (const bool bracketed : {true, false}) {
    Monitor monitor("three");
    ScriptedDelegate delegate({1});
    if (!bracketed) delegate.DropBracket();
    delegate.on_invoke = [](TfLiteContext* context) {
      Profiler& profiler = *ProfilerOf(context);
      const uint32_t outer = profiler.BeginEvent("outer", kInner, 0);
      profiler.EndEvent(profiler.BeginEvent("inner", kInner, 2));
      profiler.EndEvent(outer);
      profiler.BeginEvent("never ended", kInner, 1);
      return kTfLiteOk;
    };
    Interpreter("three", monitor.get(), {delegate.get()}).Run(4);

    const Snapshot report(monitor);
    EXPECT_EQ(report->inferences, 4U);
    EXPECT_EQ(report.Count(0, 0), 4U);
    EXPECT_EQ(report.Count(0, 2), 4U);
    const auto& partition = report->partitions.at(0);
    EXPECT_EQ(partition.time != nullptr, bracketed);
    EXPECT_EQ(partition.partition.sampled.count(), 4U);
    const auto& kernels = partition.partition.kernels;
    ASSERT_EQ(kernels.size(), 2U);
    if (bracketed) {
      EXPECT_LE(kernels[0]->time->total + kernels[1]->time->total,
                partition.time->total);
    }
    EXPECT_EQ(report.Lost("unbalanced"), 4U);
  }
}

TEST(DelegateEvents, WithoutABracketOrMarksTheInferenceHasNoTime) {
  for (const bool silent : {true, false}) {
    Monitor monitor("three");
    ScriptedDelegate delegate({0, 1, 2});
    delegate.DropBracket();
    if (!silent) delegate.on_invoke = ReportSevenMicroseconds;
    Interpreter interpreter("three", monitor.get(), {delegate.get()});
    interpreter.Run(5);
    EXPECT_NE(delegate.get()->flags, 0);

    const analysis::Json json = Snapshot(monitor, Reset::kYes).json();
    EXPECT_EQ(json["inferences"]["count"], 5);
    EXPECT_TRUE(json["inferences"]["total_ns"].is_null());
    EXPECT_TRUE(json["inferences"]["p50_ns"].is_null());
    EXPECT_TRUE(json["partitions"][0]["self_ns"].is_null());
    ASSERT_EQ(json["partitions"][0]["kernels"].size(), silent ? 0U : 1U);
    if (!silent) {
      EXPECT_EQ(json["partitions"][0]["kernels"][0]["total_ns"], 35000);
    }
    {
      const ScopedCall call(monitor);
      interpreter.Run();
    }
    EXPECT_EQ(Snapshot(monitor)->latency->steady_count, 1U);
  }
}

TEST(DelegateEvents, AnUnbracketedPartitionsTimeIsNotChargedToTheNextNode) {
  Monitor monitor("three");
  ScriptedDelegate delegate({1});
  delegate.DropBracket();
  delegate.on_invoke = [](TfLiteContext*) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return kTfLiteOk;
  };
  Interpreter("three", monitor.get(), {delegate.get()}).Run(5);
  EXPECT_GE(Snapshot(monitor)->remainder_ns, 9'900'000U);
}

TEST(DelegateEvents, FromAnotherThreadOrFromPrepareAreCountedAsLost) {
  Monitor monitor("three");
  ScriptedDelegate delegate({0});
  delegate.DropBracket();
  delegate.on_prepare = ReportSevenMicroseconds;
  delegate.on_invoke = [](TfLiteContext* context) {
    std::thread(ReportSevenMicroseconds, context).join();
    return kTfLiteOk;
  };
  Interpreter("three", monitor.get(), {delegate.get()}).Run(3);
  const Snapshot report(monitor);
  EXPECT_EQ(report.Count(0, 2), 3U);
  EXPECT_EQ(report.Lost("outside_inference"), 4U);
}

TEST(DelegateEvents, StatusesAndSettingsAreKeptAndUnknownPayloadsNotRead) {
  Monitor monitor("three");
  ScriptedDelegate delegate({0});
  delegate.on_invoke = [](TfLiteContext* context) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const TfLiteTelemetrySettings unreadable = {2, reinterpret_cast<void*>(8)};
    Profiler& profiler = *ProfilerOf(context);
    profiler.AddEventWithData(
        "Npu::Setup", Type::TELEMETRY_DELEGATE_REPORT_SETTINGS, &unreadable);
    profiler.AddEvent("Invoke", Type::TELEMETRY_DELEGATE_EVENT, 0x200000005,
                      -1);
    profiler.AddEvent(nullptr, Type::TELEMETRY_DELEGATE_EVENT, 0x200000006, 2);
    return kTfLiteOk;
  };
  Interpreter("three", monitor.get(), {delegate.get()}).Run(3);
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 3U);
  EXPECT_EQ(report.Events(report::EventKind::Settings).at(0)->name,
            "Npu::Setup");
  const auto statuses = report.Events(report::EventKind::Status);
  ASSERT_EQ(statuses.size(), 2U);
  EXPECT_EQ(statuses[0]->source, 2U);
  EXPECT_EQ(statuses[0]->code, 5U);
  EXPECT_EQ(statuses[0]->count, 3U);
  EXPECT_EQ(statuses[1]->node, 2);
}

TEST(DelegateEvents, HexagonsCyclesNeverBecomeTime) {
  Monitor monitor("three");
  ScriptedDelegate delegate({0, 1}, "TfLiteHexagonDelegate");
  delegate.on_invoke = ReportSevenMicroseconds;
  Interpreter("three", monitor.get(), {delegate.get()}).Run(2);
  const analysis::Json kernel =
      Snapshot(monitor).json()["partitions"][0]["kernels"][0];
  EXPECT_EQ(kernel["total_cycles"], 14);
  EXPECT_TRUE(kernel["total_ns"].is_null());
}

TEST(DelegateEvents, LiteRtsGpuDelegateNeverSeesAProfiler) {
  Monitor monitor = SamplingEveryRun();
  ScriptedDelegate delegate({0, 1, 2}, "LITERT_CL");
  delegate.on_invoke = [](TfLiteContext* context) {
    return context->profiler == nullptr ? kTfLiteOk : kTfLiteError;
  };
  Interpreter("three", monitor.get(), {delegate.get()}).Run(2);
  EXPECT_EQ(Snapshot(monitor).Runs(0, 0), 2U);
}

TEST(DelegateEvents, NorDoesItOrXnnpackWhenOneOptionsObjectMakesSeveral) {
  for (const char* name : {"LITERT_CL", "TfLiteXNNPackDelegate"}) {
    Monitor monitor("three");
    ScriptedDelegate delegate({0, 2}, name);
    std::atomic<int> sightings{0};
    delegate.on_invoke = [&](TfLiteContext* context) {
      sightings += context->profiler != nullptr ? 1 : 0;
      return kTfLiteOk;
    };
    TfLiteInterpreterOptions* options = Runtime().CreateOptions(monitor.get());
    Runtime().InterpreterOptionsAddDelegate(options, delegate.get());
    Interpreter first(CopyOptions(options), "three");
    // Each is likely to have the address of the one before.
    for (int round = 0; round < 5; ++round) {
      Interpreter later(CopyOptions(options), "three");
      std::thread beside([&] { first.Run(20); });
      later.Run(10);
      later.Resize(0, {2 + round, 4});
      later.Reset();
      later.Run(10);
      beside.join();
    }
    Runtime().InterpreterOptionsDelete(options);
    EXPECT_EQ(sightings, 0) << name;
    EXPECT_EQ(Snapshot(monitor)->latency->count, 200U);
  }
}

TEST(DelegateEvents, AKernelFindsTheContextsFunctionsAsTheRuntimeLeftThem) {
  for (const bool as_delegate : {false, true}) {
    Monitor monitor("three");
    const Delegate ours = AsDelegate(monitor);
    ScriptedDelegate delegate({1}, "TfLiteGpuDelegateV2");
    delegate.on_prepare = [](TfLiteContext* context) {
      const TfLiteTelemetrySettings settings = {};
      ProfilerOf(context)->AddEventWithData(
          "GpuDelegate::DelegatePrepare",
          Profiler::EventType::TELEMETRY_DELEGATE_REPORT_SETTINGS, &settings);
      return context->profiler == nullptr ? kTfLiteOk : kTfLiteError;
    };
    delegate.on_invoke = [](TfLiteContext* context) {
      EXPECT_EQ(context->AllocateBufferForEval, nullptr);
      EXPECT_EQ(context->RequestScratchBufferInArena, nullptr);
      EXPECT_EQ(context->GetScratchBuffer, nullptr);
      return kTfLiteOk;
    };
    std::vector<TfLiteDelegate*> delegates = {delegate.get()};
    if (as_delegate) delegates.insert(delegates.begin(), ours.get());
    Interpreter("three", as_delegate ? nullptr : monitor.get(), delegates)
        .Run(2);
    EXPECT_EQ(Snapshot(monitor).Runs(0, 1), 2U);
  }
}

}  // namespace
}  // namespace opscope::test
