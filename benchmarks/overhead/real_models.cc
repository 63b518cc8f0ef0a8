// The share that opscope adds to real models. Two interpreters differ by more
// than that, so it is derived from the costs of an inference and of a node.

#include <fmt/core.h>

#include <array>
#include <deque>
#include <vector>

#include "opscope/benchmarks/overhead/sections.h"
#include "opscope/benchmarks/overhead/subject.h"
#include "opscope/platform/clock.h"
#include "opscope/report/series.h"

namespace opscope::benchmarks {
namespace {

// What opscope adds with cold caches, in nanoseconds.
struct UnitCosts {
  double inference = 0;
  double node = 0;
  double sampled_kernel = 0;
};

// As after a real inference: the caches are cold, and so much time has passed
// that opscope reads its thread's CPU clock again.
double TimeAfterARestNs(Subject& subject) {
  const uint64_t end = platform::MonotonicNs() + 1'000'000;
  while (platform::MonotonicNs() < end) EvictCaches();
  return subject.TimeNs(1);
}

// What opscope adds to an inference of three nodes, or of one partition.
double PerInferenceNs(bool xnnpack, int rounds) {
  // A median of single inferences would hide the folding of a backlog.
  constexpr int kBlock = 64;
  constexpr std::array<Case, 4> kCompared = {kBare, kControl, kEmpty, kOpscope};
  std::deque<Subject> subjects;
  for (const Case which : kCompared)
    subjects.emplace_back(which, "three", xnnpack);
  std::array<std::vector<double>, kCompared.size()> added;
  for (int block = 0; block <= rounds / 10; ++block) {
    std::array<double, kCompared.size()> sums = {};
    for (size_t i = 0; i < kBlock * sums.size(); ++i)
      sums[i % sums.size()] += TimeAfterARestNs(subjects[i % sums.size()]);
    for (size_t i = 0; i < sums.size(); ++i)
      added[i].push_back((sums[i] - sums[0]) / kBlock);
  }
  fmt::print(
      "  per cold inference: control {:+.0f} ns, empty callbacks {:+.0f} ns, "
      "opscope {:+.0f} ns\n",
      Median(added[1]), Median(added[2]), Median(added[3]));
  return Median(added[3]);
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

void MeasureModel(const char* model, bool xnnpack, const UnitCosts& costs,
                  int rounds) {
  Subject subject(kOpscope, model, xnnpack);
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
  const double derived = 100 * derived_ns / ns;
  fmt::print("  {:28}{:8}{:8.2f}{:9.3f}%{:9.3f}%", model,
             xnnpack ? "XNNPACK" : "CPU", ns / 1e6,
             100 * static_cast<double>(report->overhead->own_ns) /
                 static_cast<double>(report->overhead->inference_ns),
             derived);
  if (ns < 1e6) return fmt::print(" (under 1 ms)\n");
  Judge(derived, 0.25);
}

}  // namespace

void MeasureRealModels(double node_ns, int rounds) {
  UnitCosts costs = {0, node_ns, SampledKernelNs(rounds)};
  fmt::print("\n{:38}{:>8}{:>10}{:>10}\n", "Real models", "ms", "reported",
             "derived");
  fmt::print("  per sampled kernel of a real model: {:.0f} ns\n",
             costs.sampled_kernel);
  for (const bool xnnpack : {false, true}) {
    costs.inference = PerInferenceNs(xnnpack, rounds);
    for (const char* model :
         {test::kFace, "face_detection_full_range", "hand_landmark_lite"}) {
      MeasureModel(model, xnnpack, costs, rounds);
    }
  }
}

}  // namespace opscope::benchmarks
