// The share that opscope adds to real models. Two interpreters differ by more
// than that, so it is derived from the costs of an inference and of a node. It
// is also measured directly, over enough interpreters to resolve a few tenths
// of a percent.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

#include "opscope/benchmarks/overhead/sections.h"
#include "opscope/benchmarks/overhead/subject.h"
#include "opscope/monitor/slow_inference_detector.h"
#include "opscope/platform/clock.h"
#include "opscope/platform/thread.h"
#include "opscope/report/series.h"

namespace opscope::benchmarks {
namespace {

// What opscope adds with cold caches, in nanoseconds.
struct UnitCosts {
  double inference = 0;
  double node = 0;
  double sampled_kernel = 0;
  double evidence = 0;
};

struct Workload {
  const char* model;
  const char* signature;
};

constexpr std::array<Workload, 5> kWorkloads = {
    {{test::kFace, ""},
     {"face_detection_full_range", ""},
     {"hand_landmark_lite", ""},
     {"transformer", "prefill"},
     {"transformer", "decode"}}};

// As after a real inference.
void Rest() {
  const uint64_t end = platform::MonotonicNs() + 1'000'000;
  while (platform::MonotonicNs() < end) EvictCaches();
}

// What opscope adds to an inference of three nodes, or of one partition.
double PerInferenceNs(bool xnnpack, int rounds) {
  // A median of single inferences would hide the folding of those that wait.
  constexpr int kBlock = 64;
  constexpr int kCopies = 4;
  constexpr std::array<Case, 4> kCompared = {kBare, kControl, kEmpty, kOpscope};
  std::deque<Subject> subjects;
  for (size_t i = 0; i < kCopies * kCompared.size(); ++i)
    subjects.emplace_back(kCompared[i % kCompared.size()], "three", xnnpack);
  std::array<std::vector<double>, kCompared.size()> added;
  for (int block = 0; block <= rounds / 20; ++block) {
    std::array<double, kCompared.size()> sums = {};
    for (size_t i = 0; i < kBlock * subjects.size(); ++i) {
      Rest();
      sums[i % sums.size()] += subjects[i % subjects.size()].TimeNs(1);
    }
    for (size_t i = 0; i < sums.size(); ++i)
      added[i].push_back((sums[i] - sums[0]) / (kBlock * kCopies));
  }
  fmt::print(
      "  per cold inference: control {:+.0f} ns, empty callbacks {:+.0f} ns, "
      "opscope {:+.0f} ns\n",
      Median(added[1]), Median(added[2]), Median(added[3]));
  if (xnnpack) {
    fmt::print("  that is {:.2f} times empty callbacks",
               Median(added[3]) / Median(added[2]));
    Judge(Median(added[3]) / Median(added[2]), 1.4);
  }
  return Median(added[3]);
}

// The system calls for one inference's evidence, which a tiny one hardly ever
// gets.
double EvidenceNs(int rounds) {
  std::vector<double> times(rounds);
  for (double& ns : times) {
    Rest();
    const uint64_t start = platform::Ticks();
    platform::ThreadCpuNs();
    platform::CurrentCore();
    ns = static_cast<double>(
        platform::TickRate::OfThisMachine().ToNs(platform::Ticks() - start));
  }
  return Median(times);
}

struct Estimate {
  double percent;
  double standard_error;
};

// Each round runs every interpreter once, in a new order. The error is that of
// the interpreters' own differences, which more rounds do not reduce.
Estimate MeasureDirectly(const Workload& workload, bool xnnpack, int rounds) {
  constexpr size_t kEachSide = 15;
  std::deque<Subject> subjects;
  for (size_t i = 0; i < 2 * kEachSide; ++i)
    subjects.emplace_back(i % 2 == 0 ? kBare : kOpscope, workload.model,
                          xnnpack, workload.signature);
  std::vector<size_t> order(subjects.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  std::vector<std::vector<double>> percents(subjects.size());
  const uint64_t end = platform::MonotonicNs() + rounds * uint64_t{75'000'000};
  while (platform::MonotonicNs() < end) {
    std::shuffle(order.begin(), order.end(), random);
    std::vector<double> times(subjects.size());
    for (const size_t i : order) times[i] = subjects[i].TimeNs(1);
    // Against the round's own median, since the machine's speed drifts.
    const double usual_ns = Median(times);
    for (const size_t i : order)
      percents[i].push_back(100 * times[i] / usual_ns);
  }
  std::array<double, 2> means = {};
  for (size_t i = 0; i < subjects.size(); ++i)
    means[i % 2] += Median(percents[i]) / kEachSide;
  double squares = 0;
  for (size_t i = 0; i < subjects.size(); ++i)
    squares += std::pow(Median(percents[i]) - means[i % 2], 2);
  return {means[1] - means[0],
          std::sqrt(squares / (kEachSide - 1) / kEachSide)};
}

// In one interpreter of a real model, switched in an order that cancels drift.
double SampledKernelNs(int rounds) {
  Monitor monitor = test::SamplingEveryRun();
  const auto xnnpack = test::Xnnpack();
  test::Interpreter interpreter(test::kFace, monitor.get(), {xnnpack.get()});
  const auto time_at = [&](OpscopeLevel level) {
    monitor.SetLevel(level);
    const uint64_t start = platform::MonotonicNs();
    interpreter.Run();
    return static_cast<double>(platform::MonotonicNs() - start);
  };
  std::vector<double> added(size_t{5} * rounds);
  for (double& ns : added) {
    ns = -time_at(kOpscopeLevelNodes);
    ns += time_at(kOpscopeLevelKernels) + time_at(kOpscopeLevelKernels);
    ns = (ns - time_at(kOpscopeLevelNodes)) / 2;
  }
  const test::Snapshot report(monitor);
  return Median(added) /
         static_cast<double>(report->partitions.at(0).partition.kernels.size());
}

void MeasureModel(const Workload& workload, bool xnnpack,
                  const UnitCosts& costs, int rounds) {
  Subject subject(kOpscope, workload.model, xnnpack, workload.signature);
  subject.monitor().Report(Reset::kYes);
  std::vector<double> times(rounds);
  for (double& ns : times) ns = subject.TimeNs(1);

  const test::Snapshot report(subject.monitor());
  const auto per_inference = [&](const report::SeriesT* series) {
    return static_cast<double>(report::TallyOf(series).count()) /
           static_cast<double>(report->inferences);
  };
  double derived_ns = costs.inference;
  for (const auto& node : report->nodes)
    derived_ns += costs.node * per_inference(node.time.get());
  for (const auto& partition : report->partitions) {
    for (const auto& kernel : partition.partition.kernels)
      derived_ns += costs.sampled_kernel * per_inference(kernel->time.get());
  }
  const double ns = Median(times);
  // At most the start's reading, and every seventh end's.
  derived_ns +=
      costs.evidence *
      std::min(ns / monitor::SlowInferenceDetector::kNsPerReading, 8.0 / 7);
  const Estimate direct = MeasureDirectly(workload, xnnpack, rounds);
  const double derived = 100 * derived_ns / ns;
  fmt::print("  {:28}{:8}{:8.2f}{:9.3f}%{:+8.2f}% ±{:.2f}{:9.3f}%",
             fmt::format("{} {}", workload.model, workload.signature),
             xnnpack ? "XNNPACK" : "CPU", ns / 1e6,
             100 * static_cast<double>(report->overhead->own_ns) /
                 static_cast<double>(report->overhead->inference_ns),
             direct.percent, direct.standard_error, derived);
  if (ns < 1e6) return fmt::print(" (under 1 ms)\n");
  Judge(derived, 0.25);
}

}  // namespace

void MeasureRealModels(double node_ns, int rounds) {
  UnitCosts costs = {0, node_ns, SampledKernelNs(rounds), EvidenceNs(rounds)};
  fmt::print("\n{:38}{:>8}{:>10}{:>15}{:>10}\n", "Real models", "ms",
             "reported", "direct", "derived");
  fmt::print(
      "  per sampled kernel of a real model: {:.0f} ns; per reading of "
      "evidence: {:.0f} ns\n",
      costs.sampled_kernel, costs.evidence);
  for (const bool xnnpack : {false, true}) {
    costs.inference = PerInferenceNs(xnnpack, rounds);
    for (const Workload& workload : kWorkloads)
      MeasureModel(workload, xnnpack, costs, rounds);
  }
}

}  // namespace opscope::benchmarks
