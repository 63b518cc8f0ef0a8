// Seeded sequences of callbacks that no runtime would send.

#include <gmock/gmock.h>

#include <array>
#include <random>
#include <utility>

#include "opscope/report/series.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

using telemetry::TelemetrySource;
using telemetry::TelemetryStatusCode;

// Calls the struct of a real interpreter's attachment.
class Caller {
 public:
  explicit Caller(uint64_t seed) : random_(seed) {}

  TfLiteInterpreterOptions* CreateOptions(Monitor& monitor) {
    static TfLiteTelemetryProfilerStruct* registered = nullptr;
    TfLiteInterpreterOptions* options = OpscopeInterpreterOptionsCreateWith(
        monitor.get(), Runtime().InterpreterOptionsCreate,
        [](TfLiteInterpreterOptions* options, auto* profiler) {
          Runtime().InterpreterOptionsSetTelemetryProfiler(
              options, registered = profiler);
        },
        Runtime().InterpreterOptionsAddDelegate, Runtime().Version(), nullptr);
    struct_ = registered;
    return options;
  }

  // Begins, kernels and statuses: each must be kept or counted as lost.
  uint64_t sent() const { return sent_; }

  void CallAtRandom() {
    switch (random_() % 16) {
      case 0:
        return End(static_cast<uint32_t>(random_() % 6) << 16 | random_() % 3);
      case 1:
        return End(static_cast<uint32_t>(random_()));
      case 2:
        ++sent_;
        return struct_->ReportOpInvokeEvent(struct_, Name(), random_() >> 1,
                                            Index(), Index());
      case 3:
        ++sent_;
        return struct_->ReportTelemetryOpEvent(struct_, Name(), Index(),
                                               Index(), random_());
      case 4:
        return struct_->ReportSettings(struct_, Name(), nullptr);
      case 5:
        return EndInference(random_() % 2 == 0 ? runtime::kOk
                                               : runtime::kError);
      case 6:
        for (uint64_t depth = random_() % 50; depth > 0; --depth) Begin();
        return;
      case 7:
      case 8:
      case 9:
        return Begin();
      default:
        if (handles_.empty()) return;
        std::swap(handles_.back(), handles_[random_() % handles_.size()]);
        End(handles_.back());
        return handles_.pop_back();
    }
  }

  void Finish() {
    for (uint64_t i = 0; i < sent_; ++i) End(0);
    for (const uint32_t handle : handles_) End(handle);
    EndInference(runtime::kOk);
  }

 private:
  const char* Name() {
    static const std::string huge(1 << 20, 'x');
    const std::array<const char*, 5> names = {nullptr, "", "ADD", "\xff\n%s",
                                              huge.c_str()};
    return names[random_() % names.size()];
  }
  int64_t Index() {
    constexpr std::array<int64_t, 8> kOdd = {
        -1, INT64_MIN, INT64_MAX, 65'536, int64_t{1} << 32, 100, 3, 4};
    if (random_() % 4 == 0) return kOdd[random_() % kOdd.size()];
    return random_() % 2 == 0 ? 0 : static_cast<int64_t>(random_() % 6);
  }
  void Begin() {
    ++sent_;
    handles_.push_back(
        struct_->ReportBeginOpInvokeEvent(struct_, Name(), Index(), Index()));
  }
  void End(uint32_t handle) {
    struct_->ReportEndOpInvokeEvent(struct_, handle);
  }
  void EndInference(runtime::Status status) {
    struct_->ReportTelemetryEvent(
        struct_, "Invoke",
        TelemetryStatusCode(TelemetrySource::TFLITE_INTERPRETER, status)
            .code());
  }

  std::mt19937_64 random_;
  TfLiteTelemetryProfilerStruct* struct_ = nullptr;
  std::vector<uint32_t> handles_;
  uint64_t sent_ = 0;
};

uint64_t EventsKept(const Snapshot& report) {
  uint64_t kept = 0;
  for (const auto& node : report->nodes)
    kept += report::TallyOf(node.time.get()).count();
  for (const auto& partition : report->partitions) {
    kept += report::TallyOf(partition.time.get()).count();
    for (const auto& kernel : partition.partition.kernels)
      kept += kernel->time->count;
  }
  for (const auto* event : report.Events(report::EventKind::Status))
    kept += event->count;
  return kept;
}

// Each snapshot checks that its times add up.
TEST(AnyCallbacks, AreKeptOrCountedAndLeaveTheInterpreterWorking) {
  constexpr std::array<const char*, 3> kModels = {"three", "mixed", "loop"};
  for (uint64_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    Monitor monitor("model");
    Caller caller(seed);
    const auto xnnpack = Xnnpack();
    Interpreter interpreter(caller.CreateOptions(monitor), kModels[seed % 3],
                            std::vector(seed % 2, xnnpack.get()));
    interpreter.Run(6);
    const std::vector<std::string> outputs = interpreter.Outputs();
    monitor.Report(Reset::kYes);

    for (int i = 0; i < 400; ++i) caller.CallAtRandom();
    caller.Finish();
    const Snapshot report(monitor, Reset::kYes);
    ASSERT_EQ(EventsKept(report) + report->lost_events, caller.sent());

    interpreter.Reset();
    interpreter.Run(2);
    ASSERT_EQ(interpreter.Outputs(), outputs);
    const Snapshot after(monitor);
    ASSERT_EQ(after->latency->count, 2U);
    ASSERT_EQ(after->lost_events, 0U);
  }
}

}  // namespace
}  // namespace opscope::test
