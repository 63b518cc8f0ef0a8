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

// The 99.5th percentile of Student's t, by its expansion around the normal's.
double CriticalT(double freedom) {
  return 2.576 + 4.917 / freedom + 8.83 / std::pow(freedom, 2) +
         12.1 / std::pow(freedom, 3) + 18.6 / std::pow(freedom, 4);
}

}  // namespace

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
                           const std::vector<double>& to) {
  const Mean a = MeanOf(from);
  const Mean b = MeanOf(to);
  const double variance = a.variance + b.variance;
  const double freedom = variance * variance /
                         (a.variance * a.variance / a.freedom +
                          b.variance * b.variance / b.freedom);
  const double margin = CriticalT(freedom) * std::sqrt(variance);
  return {b.value - a.value - margin, b.value - a.value + margin};
}

}  // namespace opscope::analysis
