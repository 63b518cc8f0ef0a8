// The benchmark's parts. Each prints its table; docs/performance.md gives the
// methods.

#ifndef OPSCOPE_BENCHMARKS_OVERHEAD_SECTIONS_H_
#define OPSCOPE_BENCHMARKS_OVERHEAD_SECTIONS_H_

namespace opscope::benchmarks {

// Returns what opscope adds to a CPU node with cold caches, in nanoseconds.
double MeasureOperators(int rounds);
void MeasureRealModels(double node_ns, int rounds);
void MeasurePauses(int rounds);
void MeasureAttaching(int rounds);
void MeasureMemory(int rounds);

// Ends a line with the verdict on `figure`.
void Judge(double figure, double target);

}  // namespace opscope::benchmarks

#endif  // OPSCOPE_BENCHMARKS_OVERHEAD_SECTIONS_H_
