// The benchmark's parts. Each prints its table; docs/performance.md gives the
// methods.

#ifndef OPSCOPE_BENCHMARKS_OVERHEAD_SECTIONS_H_
#define OPSCOPE_BENCHMARKS_OVERHEAD_SECTIONS_H_

#include <string>

namespace opscope::benchmarks {

// What opscope adds with cold caches, in nanoseconds.
struct UnitCosts {
  double node = 0;
  double sampled_kernel = 0;
};

UnitCosts MeasureOperators(int rounds);
void MeasureRealModels(const UnitCosts& costs, int rounds);
void MeasurePauses(int rounds);
void MeasureAttaching(int rounds);
void MeasureMemory(int rounds);

// Ends a line with the verdict on `figure`.
void Judge(double figure, double target);

}  // namespace opscope::benchmarks

#endif  // OPSCOPE_BENCHMARKS_OVERHEAD_SECTIONS_H_
