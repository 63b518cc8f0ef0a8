// What each way of profiling adds to an operator of a chain.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <vector>

#include "opscope/benchmarks/overhead/sections.h"
#include "opscope/benchmarks/overhead/subject.h"
#include "opscope/platform/clock.h"
#include "opscope/tests/support/allocations.h"

namespace opscope::benchmarks {
namespace {

constexpr int kOperators = 500;
// Interpreters differ by their place in memory, so each case has several.
constexpr int kCopies = 5;
// Inferences are folded three at a time, which these must not hide.
constexpr int kColdInferences = 3;
constexpr int kWarmInferences = 12;

// By case, the time that it added to an operator in each round.
class Rounds {
 public:
  void AddSample(Case which, double inference_ns) {
    samples_[which].push_back(inference_ns / kOperators);
  }

  void EndRound() {
    for (int which = 0; which < kCases; ++which) {
      if (samples_[which].empty()) continue;
      const Case bare = which >= kLiteRtBare ? kLiteRtBare : kBare;
      added_[which].push_back(Median(samples_[which]) -
                              (which == bare ? 0 : Median(samples_[bare])));
    }
    samples_ = {};
  }

  double Ns(Case which) const { return Median(added_[which]); }

  // Taken within each round, since the machine's speed changes between them.
  double Ratio(Case which, Case against) const {
    std::vector<double> ratios = added_[which];
    for (size_t i = 0; i < ratios.size(); ++i) ratios[i] /= added_[against][i];
    return Median(ratios);
  }

 private:
  std::array<std::vector<double>, kCases> samples_;
  std::array<std::vector<double>, kCases> added_;
};

// A median hides the rare sampled inferences, so they are measured apart.
double SampledNs() {
  Monitor monitor = test::SamplingEveryRun();
  const auto xnnpack = test::Xnnpack();
  test::Interpreter interpreter("chain", monitor.get(), {xnnpack.get()});
  std::vector<double> times(301);
  for (double& time : times) {
    const uint64_t start = platform::MonotonicNs();
    interpreter.Run();
    time = static_cast<double>(platform::MonotonicNs() - start) / kOperators;
  }
  return Median(times);
}

void PrintTable(const char* title, const Rounds& warm, const Rounds& cold) {
  fmt::print("\n{:30}{:>10}{:>8}{:>10}{:>8}\n", title, "warm ns", "floors",
             "cold ns", "floors");
  for (int i = 0; i < kCases; ++i) {
    const auto which = static_cast<Case>(i);
    fmt::print("  {:28}", NameOf(which));
    if (!IsAvailable(which)) {
      fmt::print("not installed: run scripts/benchmark\n");
    } else if (which == kBare || which == kLiteRtBare) {
      fmt::print("{:10.1f}{:18.1f}\n", warm.Ns(which), cold.Ns(which));
    } else {
      fmt::print("{:+10.1f}{:8.2f}{:+10.1f}{:8.2f}\n", warm.Ns(which),
                 warm.Ratio(which, kFloor), cold.Ns(which),
                 cold.Ratio(which, kFloor));
    }
  }
}

// Returns what opscope adds with cold caches.
double Measure(bool xnnpack, int rounds) {
  std::deque<Subject> subjects;
  std::vector<Subject*> order;
  for (int i = 0; i < kCopies * kCases; ++i) {
    const auto which = static_cast<Case>(i % kCases);
    if (IsAvailable(which))
      order.push_back(&subjects.emplace_back(which, "chain", xnnpack));
  }
  std::mt19937 random(1);
  Rounds warm;
  Rounds cold;
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (Subject* subject : order) {
      double cold_ns = 0;
      for (int i = 0; i < kColdInferences; ++i) {
        EvictCaches();
        cold_ns += subject->TimeNs(1) / kColdInferences;
      }
      cold.AddSample(subject->which(), cold_ns);
      warm.AddSample(subject->which(), subject->TimeNs(kWarmInferences));
    }
    warm.EndRound();
    cold.EndRound();
  }
  PrintTable(xnnpack ? "Per XNNPACK kernel" : "Per CPU node", warm, cold);

  Subject& monitored = subjects[kOpscope];
  monitored.monitor().Report(Reset::kYes);
  uint64_t allocations = 0;
  {
    const test::AllocationWatch watch;
    monitored.TimeNs(500 * rounds);
    allocations = watch.count();
  }
  const test::Snapshot report(monitored.monitor());
  const auto inferences = static_cast<double>(report->inferences);
  double ratio = warm.Ratio(kOpscope, kFloor);
  if (xnnpack) {
    const double rate =
        static_cast<double>(
            report->partitions.at(0).partition.sampled.count()) /
        inferences;
    const double sampled_ns = SampledNs() - warm.Ns(kBare);
    ratio += rate * sampled_ns / warm.Ns(kFloor);
    fmt::print("  a sampled run adds {:.0f} ns, in {:.4f}% of runs\n",
               sampled_ns, rate * 100);
  }
  fmt::print("  opscope, in all: {:.2f} floors", ratio);
  Judge(ratio, xnnpack ? 0.25 : 1.0);
  if (!xnnpack) {
    fmt::print("  cold: {:.2f} floors", cold.Ratio(kOpscope, kFloor));
    Judge(cold.Ratio(kOpscope, kFloor), 1.5);
  }
  fmt::print("  level off: {:.2f} times empty callbacks",
             warm.Ratio(kLevelOff, kEmpty));
  Judge(warm.Ratio(kLevelOff, kEmpty), 1.1);
  fmt::print("  our allocations in {} inferences: {}", inferences, allocations);
  Judge(static_cast<double>(allocations), 0);
  const double reported_ns =
      static_cast<double>(report->overhead->own_ns) / inferences / kOperators;
  fmt::print("  the report states {:.1f} ns\n", reported_ns);
  return cold.Ns(kOpscope);
}

}  // namespace

double MeasureOperators(int rounds) {
  const double node_ns = Measure(/*xnnpack=*/false, rounds);
  Measure(/*xnnpack=*/true, rounds);
  return node_ns;
}

}  // namespace opscope::benchmarks
