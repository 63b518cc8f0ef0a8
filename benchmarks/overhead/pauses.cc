// How long opscope holds up a thread at a time, with a model of 1,000 nodes.

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "opscope/benchmarks/overhead/sections.h"
#include "opscope/benchmarks/overhead/subject.h"
#include "opscope/platform/clock.h"

namespace opscope::benchmarks {
namespace {

using platform::Ticks;
using telemetry::TelemetryStatusCode;
using test::Runtime;

constexpr char kModel[] = "chain_1000";

// Stands between the runtime and opscope's struct. A pause is all of opscope's
// time from one step's work to the next one's.
class Stopwatch final : public telemetry::TelemetryProfiler {
 public:
  TfLiteInterpreterOptions* CreateOptions(Monitor& monitor) {
    static Stopwatch* creating = nullptr;
    creating = this;
    return OpscopeInterpreterOptionsCreateWith(
        monitor.get(), Runtime().InterpreterOptionsCreate,
        [](TfLiteInterpreterOptions* options, auto* timed) {
          creating->timed_ = timed;
          Runtime().InterpreterOptionsSetTelemetryProfiler(
              options, &std::exchange(creating, nullptr)->callbacks_);
        },
        Runtime().InterpreterOptionsAddDelegate, Runtime().Version(), nullptr);
  }

  // The longest pause of one inference, and whether it had kernels.
  std::pair<double, bool> Run(test::Interpreter& interpreter) {
    pause_ns_ = longest_ns_ = 0;
    has_kernels_ = false;
    interpreter.Run();
    return {std::max(pause_ns_, longest_ns_) / 1000, has_kernels_};
  }

  uint32_t ReportBeginOpInvokeEvent(const char* name, int64_t node,
                                    int64_t subgraph) override {
    const uint64_t start = Ticks();
    const uint32_t handle =
        timed_->ReportBeginOpInvokeEvent(timed_, name, node, subgraph);
    AddSince(start);
    longest_ns_ = std::max(longest_ns_, std::exchange(pause_ns_, 0));
    return handle;
  }
  void ReportEndOpInvokeEvent(uint32_t handle) override {
    Time(timed_->ReportEndOpInvokeEvent, handle);
  }
  void ReportOpInvokeEvent(const char* name, uint64_t time, int64_t node,
                           int64_t subgraph) override {
    has_kernels_ = true;
    Time(timed_->ReportOpInvokeEvent, name, time, node, subgraph);
  }
  void ReportTelemetryEvent(const char* name,
                            TelemetryStatusCode status) override {
    Time(timed_->ReportTelemetryEvent, name, status.code());
  }
  void ReportTelemetryOpEvent(const char* name, int64_t node, int64_t subgraph,
                              TelemetryStatusCode status) override {
    Time(timed_->ReportTelemetryOpEvent, name, node, subgraph, status.code());
  }
  void ReportSettings(const char* name,
                      const TfLiteTelemetrySettings* settings) override {
    Time(timed_->ReportSettings, name, settings);
  }

 private:
  template <typename Callback, typename... Arguments>
  void Time(Callback callback, Arguments... arguments) {
    const uint64_t start = Ticks();
    callback(timed_, arguments...);
    AddSince(start);
  }
  void AddSince(uint64_t start) {
    pause_ns_ += static_cast<double>(rate_.ToNs(Ticks() - start)) - read_ns_;
  }

  const platform::TickRate rate_ = platform::TickRate::OfThisMachine();
  const double read_ns_ =
      static_cast<double>(platform::PicosecondsPerRead()) / 1000;
  TfLiteTelemetryProfilerStruct callbacks_ =
      telemetry::MakeTfLiteTelemetryProfilerStruct(this);
  TfLiteTelemetryProfilerStruct* timed_ = nullptr;
  double pause_ns_ = 0;
  double longest_ns_ = 0;
  bool has_kernels_ = false;
};

// Each stays alive, so that no later one finds its memory paged in already.
struct Timed {
  explicit Timed(bool has_xnnpack)
      : interpreter(stopwatch.CreateOptions(monitor), kModel,
                    std::vector(has_xnnpack ? 1 : 0, xnnpack.get())) {}

  Stopwatch stopwatch;
  Monitor monitor = DefaultClient().CreateMonitor(kModel);
  cli::OwnedDelegate xnnpack = test::Xnnpack();
  test::Interpreter interpreter;
};

double PageFaults() {
  rusage usage = {};
  getrusage(RUSAGE_THREAD, &usage);
  return static_cast<double>(usage.ru_minflt);
}

void Show(const char* what, double microseconds) {
  fmt::print("    {:38}{:8.1f} us", what, microseconds);
  Judge(microseconds, 50);
}

void MeasurePausesOn(bool xnnpack, int rounds) {
  constexpr int kMonitors = 15;
  constexpr int kEarlyInferences = 10;
  std::deque<Timed> subjects;
  std::vector<std::vector<double>> early(kEarlyInferences);
  std::vector<double> first_faults(kMonitors);
  for (double& faults : first_faults) {
    Timed& timed = subjects.emplace_back(xnnpack);
    const double before = PageFaults();
    for (std::vector<double>& pauses : early) {
      pauses.push_back(timed.stopwatch.Run(timed.interpreter).first);
      if (&pauses == early.data()) faults = PageFaults() - before;
    }
  }
  double worst_early = 0;
  for (int i = 1; i < kEarlyInferences; ++i)
    worst_early = std::max(worst_early, Median(early[i]));

  Timed& timed = subjects.back();
  std::vector<double> warm;
  std::vector<double> cold;
  std::vector<double> sampled;
  for (int i = 0; i < 1000 * rounds || (xnnpack && sampled.empty()); ++i) {
    const bool is_cold = i % 100 == 0;
    if (is_cold) EvictCaches();
    const auto [pause, has_kernels] = timed.stopwatch.Run(timed.interpreter);
    (has_kernels ? sampled : is_cold ? cold : warm).push_back(pause);
  }
  fmt::print("  {}, whose first inference has {} page faults\n",
             xnnpack ? "XNNPACK" : "CPU", Median(first_faults));
  Show("a plan's first inference", Median(early[0]));
  Show("the worst of the next nine", worst_early);
  Show("later, median", Median(warm));
  Show("later, 99.9th percentile", Quantile(warm, 0.999));
  Show("later and cold, 99th percentile", Quantile(cold, 0.99));
  if (xnnpack) Show("a later sampled run, median", Median(sampled));
}

}  // namespace

void MeasurePauses(int rounds) {
  fmt::print("\nThe longest pause in an inference of 1,000 nodes\n");
  MeasurePausesOn(/*xnnpack=*/false, rounds);
  MeasurePausesOn(/*xnnpack=*/true, rounds);
}

void MeasureAttaching(int rounds) {
  const auto create_ns = [](bool is_monitored) {
    cli::Session session(Runtime(), test::ModelPath(kModel));
    const uint64_t start = platform::MonotonicNs();
    // The client keeps it, so its memory is new each time.
    const Monitor monitor =
        is_monitored ? DefaultClient().CreateMonitor(kModel) : Monitor("");
    session.Create(Runtime().CreateOptions(monitor.get()));
    return static_cast<double>(platform::MonotonicNs() - start);
  };
  std::vector<double> added(std::min(rounds, 51));
  for (double& ms : added) ms = (create_ns(true) - create_ns(false)) / 1e6;
  fmt::print("\nCreating a monitor, and attaching it to 1,000 nodes: {:.2f} ms",
             Median(added));
  Judge(Median(added), 1);
}

}  // namespace opscope::benchmarks
