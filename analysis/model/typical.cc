#include "opscope/analysis/model/typical.h"

#include <algorithm>
#include <cmath>

#include "opscope/report/series.h"

namespace opscope::analysis {
namespace {

// One sample's error, where there are too few to tell.
constexpr double kAssumedSpread = 0.25;
constexpr uint64_t kEnoughSamples = 8;
constexpr double kHistogramError = 1.022;

}  // namespace

std::optional<Typical> TypicalOf(const report::SeriesT* series) {
  if (series == nullptr || series->steady_count == 0) return std::nullopt;
  const auto count = static_cast<double>(series->steady_count);
  auto below = static_cast<double>(series->zero_count);
  double sum = 0;
  for (size_t i = 0; i < series->buckets.size(); ++i) {
    const double above = below + static_cast<double>(series->bucket_counts[i]);
    const double inside =
        std::min(above, count * 0.75) - std::max(below, count * 0.25);
    sum += std::max(inside, 0.0) *
           std::clamp<double>(report::BucketMiddleNs(series->buckets[i]),
                              series->min, series->max);
    below = above;
  }
  const double ns = sum / (count / 2);
  double spread = kAssumedSpread;
  if (series->steady_count >= kEnoughSamples && ns > 0) {
    spread = static_cast<double>(*report::Percentile(series, 0.75) -
                                 *report::Percentile(series, 0.25)) /
             ns;
  }
  return Typical{ns, spread / std::sqrt(count)};
}

double StallsOf(const report::SeriesT* series) {
  const std::optional<Typical> typical = TypicalOf(series);
  if (!typical) return 0;
  const double expected =
      typical->ns * static_cast<double>(series->steady_count);
  const auto total = static_cast<double>(series->steady_total);
  return total > expected * kHistogramError ? total - expected : 0;
}

}  // namespace opscope::analysis
