// The arithmetic behind a verdict. Errors are those of natural logarithms.

#ifndef OPSCOPE_ANALYSIS_DIFF_STATISTICS_H_
#define OPSCOPE_ANALYSIS_DIFF_STATISTICS_H_

#include <cstddef>
#include <utility>
#include <vector>

namespace opscope::analysis {

// Of values and their weights; there must be at least one.
double WeightedMedian(std::vector<std::pair<double, double>> values);

struct Interval {
  double low = 0;
  double high = 0;
};

// By how much to widen each of so many intervals, so that together they are
// wrong no more often than one would be.
double WideningFor(size_t comparisons);

// Welch's 99% interval for the mean of `to` less that of `from`, each of at
// least three values, as one of so many comparisons.
Interval DifferenceOfMeans(const std::vector<double>& from,
                           const std::vector<double>& to,
                           size_t comparisons = 1);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_STATISTICS_H_
