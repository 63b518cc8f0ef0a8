// Google's GPU delegate for Android, on PoCL (OpenCL) and Mesa (OpenGL).

#include <gmock/gmock.h>

#include <cstdlib>

#include "opscope/tests/support/harness.h"
#include "tensorflow/lite/delegates/gpu/delegate.h"

namespace opscope::test {
namespace {

using report::EventKind;
using ::testing::ExitedWithCode;

cli::OwnedDelegate Gpu(
    int64_t backend = TFLITE_GPU_EXPERIMENTAL_FLAGS_CL_ONLY) {
  setenv("EGL_PLATFORM", "surfaceless", 1);
  TfLiteGpuDelegateOptionsV2 options =
      Runtime().Find<decltype(TfLiteGpuDelegateOptionsV2Default)>(
          "TfLiteGpuDelegateOptionsV2Default")();
  options.experimental_flags |= backend;
  return {Runtime().Find<decltype(TfLiteGpuDelegateV2Create)>(
              "TfLiteGpuDelegateV2Create")(&options),
          Runtime().Find<decltype(TfLiteGpuDelegateV2Delete)>(
              "TfLiteGpuDelegateV2Delete")};
}

// An unmonitored interpreter on OpenCL, and what it computes when left alone.
class Bystander {
 public:
  Bystander() {
    interpreter_.Run();
    expected_ = interpreter_.Outputs();
  }

  bool Matches(Interpreter& interpreter) const {
    bool same = true;
    for (int i = 0; i < 2; ++i) {
      interpreter.Run();
      same = same && interpreter.Outputs() == expected_;
    }
    return same;
  }
  bool IsUnharmed() { return Matches(interpreter_); }

 private:
  const cli::OwnedDelegate gpu_ = Gpu();
  Interpreter interpreter_{kFace, nullptr, {gpu_.get()}};
  std::vector<std::string> expected_;
};

// Each scenario takes the options under test, and says whether all was well.

bool RunsOnTheGpu(TfLiteInterpreterOptions* options) {
  Bystander bystander;
  const auto gpu = Gpu();
  Interpreter interpreter(options, kFace, {gpu.get()});
  return bystander.Matches(interpreter) && bystander.IsUnharmed();
}

bool GpuClaimsNothing(TfLiteInterpreterOptions* options) {
  Bystander bystander;
  {
    const auto gpu = Gpu();
    Interpreter interpreter(options, "no_gpu", {gpu.get()});
    interpreter.Run(2);
    if (!bystander.IsUnharmed()) return false;
  }
  return bystander.IsUnharmed();
}

// OpenGL cannot start without a driver.
bool GpuFailsToStart(TfLiteInterpreterOptions* options) {
  setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent", 1);
  Bystander bystander;
  const auto gpu = Gpu(TFLITE_GPU_EXPERIMENTAL_FLAGS_GL_ONLY);
  Interpreter interpreter(options, "three");
  const int status = Runtime().Find<int(TfLiteInterpreter*, TfLiteDelegate*)>(
      "TfLiteInterpreterModifyGraphWithDelegate")(interpreter.interpreter(),
                                                  gpu.get());
  if (status != kTfLiteDelegateError) std::_Exit(2);
  interpreter.Reset();
  interpreter.Run(2);
  return bystander.IsUnharmed();
}

// Ends the process, whose GPU library a plain struct poisons for good.
[[noreturn]] void ExitWithVerdict(bool well) { std::_Exit(well ? 0 : 1); }

class GpuDeathTest : public ::testing::Test {
 protected:
  GpuDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(GpuDeathTest, ControlAPlainStructCorruptsResults) {
  for (const auto scenario :
       {RunsOnTheGpu, GpuClaimsNothing, GpuFailsToStart}) {
    EXPECT_EXIT(ExitWithVerdict(scenario(OptionsWithPlainStruct())),
                ExitedWithCode(1), "");
  }
}

TEST_F(GpuDeathTest, AGpuThatFailsToStartHarmsNobodyAndIsReported) {
  const auto run = [] {
    Monitor monitor("three");
    const bool unharmed =
        GpuFailsToStart(Runtime().CreateOptions(monitor.get()));
    const Snapshot report(monitor);
    const report::EventT& event = *report.Events(EventKind::Delegation).at(0);
    ExitWithVerdict(unharmed && report.Count(0, 2) == 2 &&
                    report->inferences == 2 &&
                    event.name == "TfLiteGpuDelegateV2" && event.code == 2);
  };
  EXPECT_EXIT(run(), ExitedWithCode(0), "");
}

TEST(Gpu, OpenClResultsAreIdenticalAndThePartitionIsTimed) {
  Monitor monitor = SamplingEveryRun();
  EXPECT_TRUE(RunsOnTheGpu(Runtime().CreateOptions(monitor.get())));
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 2U);
  EXPECT_EQ(report->partitions.at(0).partition.delegate, "TfLiteGpuDelegateV2");
  EXPECT_EQ(report->partitions[0].time->count, 2U);
  EXPECT_TRUE(report->partitions[0].partition.kernels.empty());
  EXPECT_EQ(report.Events(EventKind::Settings).at(0)->detail, "backend=OpenCL");
  EXPECT_EQ(report.Events(EventKind::Settings).at(1)->detail, "nodes=164");
}

TEST(Gpu, OpenGlResultsAreIdentical) {
  const auto run = [](OpscopeMonitor* monitor) {
    const auto gpu = Gpu(TFLITE_GPU_EXPERIMENTAL_FLAGS_GL_ONLY);
    Interpreter interpreter(kFace, monitor, {gpu.get()});
    interpreter.Run(2);
    return interpreter.Outputs();
  };
  Monitor monitor("face");
  EXPECT_TRUE(run(monitor.get()) == run(nullptr));
  const Snapshot report(monitor);
  EXPECT_EQ(report->partitions.at(0).time->count, 2U);
  EXPECT_EQ(report.Events(EventKind::Settings).at(0)->detail, "backend=OpenGL");
}

TEST(Gpu, ClaimingNothingHarmsNobodyAndSilencesNothing) {
  Monitor monitor("no_gpu");
  EXPECT_TRUE(GpuClaimsNothing(Runtime().CreateOptions(monitor.get())));
  const Snapshot report(monitor);
  EXPECT_EQ(report->inferences, 2U);
  EXPECT_EQ(report.Events(EventKind::Delegation).at(0)->left, 1U);
}

TEST(Gpu, XnnpackAfterAGpuThatClaimedNothingIsFullySeen) {
  Monitor monitor = SamplingEveryRun();
  const auto gpu = Gpu();
  const auto xnnpack = Xnnpack();
  Interpreter interpreter("xnnpack_only", monitor.get(),
                          {gpu.get(), xnnpack.get()});
  interpreter.Run(2);
  interpreter.Resize(0, {2, 2, 2, 2, 2, 2});
  interpreter.Reset();
  interpreter.Run(2);
  const Snapshot report(monitor);
  ASSERT_EQ(report->partitions.size(), 1U);
  EXPECT_EQ(report->partitions[0].partition.delegate, "TfLiteXNNPackDelegate");
  EXPECT_EQ(report->partitions[0].partition.kernels.at(0)->time->count, 4U);
}

TEST(Gpu, TheMonitorAsADelegateIsGuardedBeforeAndAfterIt) {
  for (const bool comes_first : {true, false}) {
    Bystander bystander;
    Monitor monitor = SamplingEveryRun();
    const Delegate ours = AsDelegate(monitor);
    const auto gpu = Gpu();
    std::vector<TfLiteDelegate*> order = {ours.get(), gpu.get()};
    if (!comes_first) std::swap(order[0], order[1]);
    Interpreter interpreter(kFace, nullptr, order);
    EXPECT_TRUE(bystander.Matches(interpreter) && bystander.IsUnharmed());
    interpreter.Resize(0, {2, 128, 128, 3});
    interpreter.Resize(0, {1, 128, 128, 3});
    interpreter.Reset();
    EXPECT_TRUE(bystander.Matches(interpreter) && bystander.IsUnharmed());
    const Snapshot report(monitor);
    EXPECT_EQ(report->inferences, 4U);
    EXPECT_GE(report->partitions.at(0).time->count, 3U);
  }
}

TEST_F(GpuDeathTest, TheMonitorAsADelegateIsGuardedWhenTheGpuDoesNothing) {
  const auto run = [](decltype(GpuClaimsNothing) scenario) {
    Monitor monitor("model");
    const Delegate ours = AsDelegate(monitor);
    TfLiteInterpreterOptions* options = Runtime().CreateOptions(nullptr);
    Runtime().InterpreterOptionsAddDelegate(options, ours.get());
    ExitWithVerdict(scenario(options) && Snapshot(monitor).Count(0, 0) == 2);
  };
  EXPECT_EXIT(run(GpuClaimsNothing), ExitedWithCode(0), "");
  EXPECT_EXIT(run(GpuFailsToStart), ExitedWithCode(0), "");
}

TEST(Gpu, SharedOptionsAndResizingAreGuardedToo) {
  Bystander bystander;
  Monitor monitor("no_gpu");
  const auto gpu = Gpu();
  TfLiteInterpreterOptions* options = Runtime().CreateOptions(monitor.get());
  Runtime().InterpreterOptionsAddDelegate(options, gpu.get());
  Interpreter first(CopyOptions(options), "no_gpu");
  Interpreter(options, "no_gpu").Run();
  first.Resize(0, {2, 4});
  first.Reset();
  first.Run();
  EXPECT_TRUE(bystander.IsUnharmed());
  EXPECT_EQ(Snapshot(monitor)->inferences, 2U);
}

}  // namespace
}  // namespace opscope::test
