// The monitor as a delegate, on real runtimes.

#include <gmock/gmock.h>

#include <array>
#include <filesystem>
#include <optional>

#include "opscope/analysis/model/load.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/tests/support/allocations.h"
#include "opscope/tests/support/harness.h"
#include "opscope/tests/support/scripted_delegate.h"

namespace opscope::test {
namespace {

using report::EventKind;
using ::testing::Contains;
using ::testing::HasSubstr;

std::vector<std::string> PlainOutputs(
    const std::string& model,
    const std::vector<TfLiteDelegate*>& delegates = {}) {
  Interpreter plain(model, nullptr, delegates);
  plain.Run();
  return plain.Outputs();
}

class Interception : public ::testing::Test {
 protected:
  Monitor monitor_ = SamplingEveryRun();
  Delegate ours_ = AsDelegate(monitor_);
};

TEST_F(Interception, CountWhatTheStructCounts) {
  for (const char* model : {kFace, "loop", "branch", "call_once"}) {
    Monitor by_struct("model");
    Monitor by_hooks("model");
    Interpreter(model, by_struct.get()).Run(3);
    const Delegate delegate = AsDelegate(by_hooks);
    Interpreter hooked(model, nullptr, {delegate.get()});
    hooked.Run(3);
    EXPECT_TRUE(hooked.Outputs() == PlainOutputs(model)) << model;
    const Snapshot expected(by_struct);
    const Snapshot report(by_hooks);
    EXPECT_EQ(report->latency->count, 3U);
    EXPECT_EQ(report->lost_events, 0U);
    const bool sees_all = RuntimeMinor() >= 14;
    EXPECT_EQ(analysis::DescribeBlindSpots(*report).size(), sees_all ? 1U : 2U);
    for (const analysis::NodeSummary& node : expected->nodes) {
      if (node.subgraph > 0 && !sees_all) continue;
      EXPECT_EQ(report.Runs(node.subgraph, node.index),
                expected.Runs(node.subgraph, node.index))
          << model;
    }
  }
}

TEST_F(Interception, SeeXnnpacksKernelsOnlyIfTheyComeFirst) {
  const auto xnnpack = Xnnpack();
  for (const bool comes_first : {true, false}) {
    Monitor monitor = SamplingEveryRun();
    const Delegate ours = AsDelegate(monitor);
    std::vector<TfLiteDelegate*> order = {ours.get(), xnnpack.get()};
    if (!comes_first) std::swap(order[0], order[1]);
    Interpreter interpreter(kFace, nullptr, order);
    interpreter.Run(3);
    EXPECT_TRUE(interpreter.Outputs() == PlainOutputs(kFace, {xnnpack.get()}));
    const Snapshot report(monitor);
    EXPECT_EQ(report->partitions.at(0).time->count, 3U);
    EXPECT_EQ(report->partitions[0].partition.kernels.empty(), !comes_first);
    EXPECT_EQ(::testing::Value(analysis::DescribeBlindSpots(*report),
                               Contains(HasSubstr("came first"))),
              !comes_first);
  }
}

TEST_F(Interception, AllocateNothingInSteadyState) {
  Interpreter interpreter("chain", nullptr, {ours_.get()});
  interpreter.Run(10);
  const AllocationWatch watch;
  interpreter.Run(100);
  EXPECT_EQ(watch.count(), 0U);
}

TEST_F(Interception, LeaveAnInterpreterWorkingOnceTheirDelegateIsGone) {
  const auto xnnpack = Xnnpack();
  Interpreter interpreter("mixed", nullptr, {ours_.get(), xnnpack.get()});
  interpreter.Run();
  const std::vector<std::string> expected = interpreter.Outputs();
  ours_.reset();
  interpreter.Reset();
  interpreter.Run();
  EXPECT_EQ(Snapshot(monitor_)->inferences, 1U);
  monitor_ = Monitor("another");
  interpreter.Resize(0, {2, 8});
  interpreter.Resize(0, {1, 8});
  interpreter.Reset();
  interpreter.Run();
  EXPECT_EQ(interpreter.Outputs(), expected);
}

TEST_F(Interception, LeaveAnInterpreterToItsFirstMonitor) {
  Monitor first("model");
  Interpreter("three", first.get(), {ours_.get()}).Run(2);
  EXPECT_EQ(Snapshot(first).Count(0, 2), 2U);
  EXPECT_EQ(Snapshot(monitor_)->inferences, 0U);
}

TEST_F(Interception, KeepTheAppsOwnProfilerInformed) {
  static int statuses;
  static int spans;
  statuses = spans = 0;
  TfLiteTelemetryProfilerStruct theirs = {};
  theirs.ReportTelemetryEvent = [](auto*, const char* name, uint64_t) {
    statuses += std::string_view(name) == "Invoke";
  };
  theirs.ReportTelemetryOpEvent = [](auto*, const char*, int64_t, int64_t,
                                     uint64_t) {};
  theirs.ReportSettings = [](auto*, const char*, const auto*) {};
  theirs.ReportBeginOpInvokeEvent = [](auto*, const char* name, int64_t,
                                       int64_t) {
    return std::string_view(name) == "inner" ? 77U : 1U;
  };
  theirs.ReportEndOpInvokeEvent = [](auto*, uint32_t handle) {
    spans += handle == 77;
  };
  TfLiteInterpreterOptions* options = Runtime().CreateOptions(nullptr);
  Runtime().InterpreterOptionsSetTelemetryProfiler(options, &theirs);
  ScriptedDelegate vendor({0, 1});
  vendor.on_invoke = [](TfLiteContext* context) {
    Profiler& profiler = *ProfilerOf(context);
    profiler.EndEvent(profiler.BeginEvent(
        "inner", Profiler::EventType::DELEGATE_OPERATOR_INVOKE_EVENT, 0));
    return kTfLiteOk;
  };
  Interpreter(options, "three", {ours_.get(), vendor.get()}).Run(20);
  EXPECT_EQ(statuses, 20);
  EXPECT_EQ(spans, 20);
  EXPECT_EQ(
      Snapshot(monitor_)->partitions.at(0).partition.kernels.at(0)->time->count,
      20U);
}

TEST_F(Interception, GiveGuestsTheOperatorsNames) {
  static std::vector<std::string> names;
  names.clear();
  TfLiteTelemetryProfilerStruct guest = {};
  guest.ReportBeginOpInvokeEvent = [](auto*, const char* name, int64_t,
                                      int64_t) {
    names.emplace_back(name);
    return 0U;
  };
  ASSERT_EQ(monitor_.AddProfiler(&guest), kOpscopeOk);
  ScriptedDelegate vendor({0, 1});
  Interpreter("three", nullptr, {ours_.get(), vendor.get()}).Run();
  EXPECT_THAT(names, ::testing::ElementsAre("Scripted", "ADD"));
}

TEST_F(Interception, HideFromLiteRtsGpuDelegateOrStepAside) {
  ScriptedDelegate gpu({0, 1, 2}, "LITERT_CL");
  TfLiteContext* seen = nullptr;
  gpu.on_prepare = [&](TfLiteContext* context) {
    seen = context;
    return kTfLiteOk;
  };
  gpu.on_invoke = [](TfLiteContext* context) {
    return context->profiler == nullptr ? kTfLiteOk : kTfLiteError;
  };
  Interpreter("three", nullptr, {ours_.get(), gpu.get()}).Run(2);
  EXPECT_EQ(Snapshot(monitor_).Runs(0, 0), 2U);

  gpu.has_invoke = false;
  const Delegate again = AsDelegate(monitor_);
  const Interpreter opaque("three", nullptr, {again.get(), gpu.get()});
  EXPECT_EQ(seen->profiler, nullptr);
  EXPECT_THAT(Snapshot(monitor_).Events(EventKind::Status).at(0)->name,
              HasSubstr("cannot hide"));
}

class Plugin : public ::testing::Test {
 protected:
  ~Plugin() override { std::filesystem::remove(output_); }

  // Through the runtime's own loader, which Google's Android build lacks.
  cli::OwnedDelegate Load() const {
    struct Options {
      const char* path;
      int count;
      std::array<const char*, 256> keys;
      std::array<const char*, 256> values;
      void* insert;
    };
    const Options options = {
        LibraryPath(), 2, {"name", "output"}, {"face", output_.c_str()}};
    auto* create = Runtime().Find<TfLiteDelegate*(const Options*)>(
        "TfLiteExternalDelegateCreate");
    if (create == nullptr) {
      return cli::LoadDelegate(Runtime(), LibraryPath(), 1,
                               {"name=face", "output=" + output_});
    }
    return {create(&options), Runtime().Find<void(TfLiteDelegate*)>(
                                  "TfLiteExternalDelegateDelete")};
  }

  void RunAndCompare(Interpreter& interpreter) {
    interpreter.Run(3);
    EXPECT_TRUE(interpreter.Outputs() == PlainOutputs(kFace, {xnnpack_.get()}));
  }

  void CheckReport() const {
    const report::ReportT report = analysis::LoadReport(output_);
    EXPECT_EQ(report.models.at(0)->name, "face");
    EXPECT_EQ(
        analysis::Summarize(*report.models[0]).partitions.at(0).time->count,
        3U);
  }

  const std::string output_ =
      ::testing::TempDir() + "plugin-" + std::to_string(getpid());
  const cli::OwnedDelegate xnnpack_ = Xnnpack();
};

TEST_F(Plugin, WorksInTheInterpretersOptions) {
  {
    const cli::OwnedDelegate plugin = Load();
    Interpreter interpreter(kFace, nullptr, {plugin.get(), xnnpack_.get()});
    RunAndCompare(interpreter);
  }
  CheckReport();
}

// benchmark_model applies its delegates to a built interpreter.
TEST_F(Plugin, WorksWhenAppliedLaterInEitherOrder) {
  for (const bool comes_first : {true, false}) {
    {
      const cli::OwnedDelegate plugin = Load();
      Interpreter interpreter(kFace, nullptr);
      std::array<TfLiteDelegate*, 2> order = {plugin.get(), xnnpack_.get()};
      if (!comes_first) std::swap(order[0], order[1]);
      for (TfLiteDelegate* delegate : order)
        ASSERT_EQ(interpreter.Apply(delegate), runtime::kOk);
      interpreter.Reset();
      RunAndCompare(interpreter);
    }
    CheckReport();
  }
}

}  // namespace
}  // namespace opscope::test
