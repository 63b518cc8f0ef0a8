// What a stage's begin and end cost, through libopscope.so, against two reads
// of the cycle counter.
//
// usage: stage_cost      exits 1 if the target is missed

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "opscope/cc/pipeline.h"
#include "opscope/platform/clock.h"

namespace {

constexpr int kRounds = 301;
constexpr int kPairs = 10'000;
constexpr double kTarget = 2.5;

template <typename Function>
double NsEach(Function pair) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kPairs; ++i) pair();
  return std::chrono::duration<double, std::nano>(
             std::chrono::steady_clock::now() - start)
             .count() /
         kPairs;
}

double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// Each frame gets `calls` pairs in a row, as it would from so many stages.
template <typename Work = opscope::ScopedWork>
double Measure(const char* title, opscope::Stage stage, int calls) {
  static std::atomic<int64_t> next_frames{0};
  std::vector<double> floors;
  std::vector<double> pairs;
  std::vector<double> ratios;
  for (int round = 0; round < kRounds; ++round) {
    floors.push_back(NsEach([] {
      const volatile uint64_t begin = opscope::platform::Ticks();
      [[maybe_unused]] const volatile uint64_t ticks =
          opscope::platform::Ticks() - begin;
    }));
    int64_t frame = next_frames += kPairs;
    int call = 0;
    pairs.push_back(NsEach([&] {
      const Work work(stage, frame);
      if (++call < calls) return;
      call = 0;
      ++frame;
    }));
    ratios.push_back(pairs.back() / floors.back());
  }
  fmt::print("{:38} {:5.1f} ns against {:4.1f}: {:.2f} times\n", title,
             Median(pairs), Median(floors), Median(ratios));
  return Median(ratios);
}

}  // namespace

int main() try {
  opscope::Pipeline pipeline("benchmark");
  const opscope::Stage stage = pipeline.AddStage("measured");
  const double ratio = std::max(Measure("A new frame each time", stage, 1),
                                Measure("Four pairs per frame", stage, 4));

  // No target: a token also passes through a table.
  Measure<opscope::WorkToken>("With a token", stage, 1);

  std::atomic<bool> is_done{false};
  std::thread rival([&, other = pipeline.AddStage("rival")] {
    for (int64_t frame = -1; !is_done; --frame) {
      const opscope::ScopedWork work(other, frame);
      const auto until =
          std::chrono::steady_clock::now() + std::chrono::microseconds(1);
      while (std::chrono::steady_clock::now() < until) {
      }
    }
  });
  // No target: this is the cost of cache lines that change cores.
  Measure("Beside a thread that marks every 1 us", stage, 1);
  is_done = true;
  rival.join();
  return ratio <= kTarget ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
