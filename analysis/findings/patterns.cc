#include "opscope/analysis/findings/patterns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include "opscope/analysis/render/format.h"
#include "opscope/report/age.h"

namespace opscope::analysis {
namespace {

using report::Age;
using report::StartOfAgeStep;

// A shared machine alone was seen to change times by up to 80%.
constexpr double kSlowStartRatio = 2.5;
constexpr double kDriftRatio = 2;
constexpr double kSettledRatio = 1.25;
// Steps of age.
constexpr size_t kAfterThree = 3;
constexpr size_t kAfterEight = 6;
constexpr size_t kAfterSixtyFour = 12;
constexpr uint64_t kLeastInferences = 8;

constexpr double kTwoSpeedsRatio = 1.5;
constexpr double kLeastShareOfASpeed = 0.1;
constexpr uint64_t kLeastJumps = 5;

// Their geometric mean, which a stall hardly moves.
double LevelOf(const Age& age) {
  const double buckets = Ratio(age.bucket_sum(), age.count());
  return report::BucketMiddleNs(report::BucketIndex(1)) *
         std::exp2(std::min(buckets / report::kBucketsPerOctave, 60.0));
}

double FastestOf(const Age& age) { return static_cast<double>(age.min_ns()); }

// The steps from `first` on, joined so that each has enough inferences.
struct Stretch {
  size_t first_step = 0;
  Age age;
};

std::vector<Stretch> StretchesOf(const report::PlanT& plan, size_t first) {
  std::vector<Stretch> stretches;
  Stretch open;
  for (size_t step = first; step < plan.ages.size(); ++step) {
    if (open.age.count() == 0) open.first_step = step;
    open.age = open.age + plan.ages[step];
    if (open.age.count() >= kLeastInferences)
      stretches.push_back(std::exchange(open, {}));
  }
  if (!stretches.empty())
    stretches.back().age = stretches.back().age + open.age;
  return stretches;
}

}  // namespace

std::optional<Finding> FindSlowStart(const report::PlanT& plan,
                                     const std::string& where) {
  const std::vector<Stretch> later = StretchesOf(plan, kAfterEight);
  if (later.empty()) return std::nullopt;
  const Age& settled = later.back().age;
  const double settled_ns = LevelOf(settled);
  // Even the fastest of each step must be slow, so a stall is not enough.
  size_t end = 1;
  double excess_ns = 0;
  for (; end < plan.ages.size() &&
         FastestOf(plan.ages[end]) > kSettledRatio * settled_ns;
       ++end)
    excess_ns += (LevelOf(plan.ages[end]) - settled_ns) *
                 static_cast<double>(plan.ages[end].count());
  if (end < kAfterEight ||
      FastestOf(plan.ages[kAfterThree]) < kSlowStartRatio * settled_ns ||
      excess_ns < kLeastTotalCostNs)
    return std::nullopt;
  // Some of the next step's may be slow too.
  if (end + 1 < plan.ages.size() &&
      LevelOf(plan.ages[end]) > kSettledRatio * settled_ns)
    ++end;
  return Finding{
      "slow_start",
      fmt::format("Latency{} starts at {} and settles at {}, after about {} "
                  "inferences. Run that many before the user waits; to keep "
                  "them out of the percentiles, raise the warm-up.",
                  where, FormatDuration(LevelOf(plan.ages[1])),
                  FormatDuration(settled_ns), StartOfAgeStep(end)),
      excess_ns / static_cast<double>(std::max<uint64_t>(plan.total_ns, 1))};
}

std::optional<Finding> FindDrift(const report::PlanT& plan,
                                 const std::string& where) {
  const std::vector<Stretch> stretches = StretchesOf(plan, kAfterThree);
  if (stretches.size() < 3 || stretches.back().first_step < kAfterSixtyFour)
    return std::nullopt;
  const Stretch& best =
      *std::min_element(stretches.begin(), stretches.end(),
                        [](const Stretch& a, const Stretch& b) {
                          return LevelOf(a.age) < LevelOf(b.age);
                        });
  const Stretch& last = stretches.back();
  const double from_ns = LevelOf(best.age);
  const double to_ns = LevelOf(last.age);
  // A stretch's fastest inference is near its start, so that one has risen
  // less.
  if (to_ns < kDriftRatio * from_ns || to_ns - from_ns < kLeastCostNs ||
      FastestOf(last.age) < (kDriftRatio - 0.1) * FastestOf(best.age))
    return std::nullopt;
  double excess_ns = 0;
  for (const Stretch& each : stretches) {
    if (each.first_step > best.first_step)
      excess_ns +=
          (LevelOf(each.age) - from_ns) * static_cast<double>(each.age.count());
  }
  return Finding{
      "drift",
      fmt::format("Latency{} rises as an interpreter is used: from {} after {} "
                  "inferences to {} after {}. Look for state that grows, such "
                  "as a cache or a loop's count, and for heat.",
                  where, FormatDuration(from_ns),
                  StartOfAgeStep(best.first_step), FormatDuration(to_ns),
                  StartOfAgeStep(last.first_step)),
      excess_ns / static_cast<double>(std::max<uint64_t>(plan.total_ns, 1))};
}

std::optional<Finding> FindTwoSpeeds(const report::PlanT& plan,
                                     const std::string& where) {
  const report::SeriesT* latency = plan.latency.get();
  // A machine's own speed changes too, but not from one inference to the next.
  if (latency == nullptr || !plan.outliers ||
      plan.outliers->jumps < std::max(kLeastJumps, latency->steady_count / 50))
    return std::nullopt;
  const auto at = [&](double fraction) {
    return static_cast<double>(
        report::Percentile(latency, fraction).value_or(0));
  };
  // The widest gap between neighbouring percentiles.
  constexpr int kParts = 50;
  constexpr double kHalfWidth = 0.04;
  double split = 0;
  double widest = 0;
  for (int part = 1; part < kParts; ++part) {
    const double fraction = static_cast<double>(part) / kParts;
    if (std::min(fraction, 1 - fraction) < kLeastShareOfASpeed) continue;
    // Of equal gaps, the one that a narrower look confirms.
    const double gap =
        (at(fraction + kHalfWidth) + at(fraction + 0.01)) /
        std::max(at(fraction - kHalfWidth) + at(fraction - 0.01), 1.0);
    if (gap > widest) std::tie(widest, split) = std::pair(gap, fraction);
  }
  const double fast_ns = at(split / 2);
  const double slow_ns = at((1 + split) / 2);
  if (slow_ns < kTwoSpeedsRatio * fast_ns || slow_ns - fast_ns < kLeastCostNs ||
      widest < std::sqrt(slow_ns / std::max(fast_ns, 1.0)))
    return std::nullopt;
  int slow_percent = 0;
  while (slow_percent < 100 &&
         at(1 - (slow_percent + 0.5) / 100) > std::sqrt(fast_ns * slow_ns))
    ++slow_percent;
  const double excess_ns = (slow_ns - fast_ns) * slow_percent / 100;
  return Finding{
      "two_speeds",
      fmt::format(
          "Latency{} has two speeds: {}% of the inferences take about {}, "
          "and the rest {}. To find what differs, tag the kinds of input, or "
          "compare the slowest with a typical one in `opscope trace`.",
          where, slow_percent, FormatDuration(slow_ns),
          FormatDuration(fast_ns)),
      excess_ns / (fast_ns + excess_ns)};
}

}  // namespace opscope::analysis
