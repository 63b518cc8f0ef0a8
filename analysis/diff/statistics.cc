#include "opscope/analysis/diff/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace opscope::analysis {
namespace {

// Runs agree no better than a histogram's buckets let us see.
constexpr double kLeastSpread = 0.01;

struct Mean {
  double value;
  double variance;
  double freedom;
};

Mean MeanOf(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean,
          std::max(squares / (count - 1), kLeastSpread * kLeastSpread) / count,
          count - 1};
}

// The normal distribution's 99.5th percentile.
constexpr double kCriticalZ = 2.576;

// The percentile of Student's t that `z` is of the normal, by its expansion.
double CriticalT(double z, double freedom) {
  const double s = z * z;
  const double terms[] = {
      (s + 1) / 4, ((5 * s + 16) * s + 3) / 96,
      (((3 * s + 19) * s + 17) * s - 15) / 384,
      ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160};
  double sum = 1;
  double power = 1;
  for (const double term : terms) sum += term / (power *= freedom);
  return z * sum;
}

}  // namespace

double WideningFor(size_t comparisons) {
  return std::sqrt(1 + 2 * std::log(std::max<double>(comparisons, 1)) /
                           (kCriticalZ * kCriticalZ));
}

double WeightedMedian(std::vector<std::pair<double, double>> values) {
  std::sort(values.begin(), values.end());
  double left = 0;
  for (const auto& value : values) left += value.second / 2;
  for (const auto& [value, weight] : values) {
    left -= weight;
    if (left <= 0) return value;
  }
  return values.back().first;
}

Interval DifferenceOfMeans(const std::vector<double>& from,
                           const std::vector<double>& to, size_t comparisons) {
  const Mean a = MeanOf(from);
  const Mean b = MeanOf(to);
  const double variance = a.variance + b.variance;
  const double freedom = variance * variance /
                         (a.variance * a.variance / a.freedom +
                          b.variance * b.variance / b.freedom);
  const double margin =
      CriticalT(kCriticalZ * WideningFor(comparisons), freedom) *
      std::sqrt(variance);
  return {b.value - a.value - margin, b.value - a.value + margin};
}

}  // namespace opscope::analysis
