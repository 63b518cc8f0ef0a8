// What the device and the desk must agree on about timelines.

#ifndef OPSCOPE_REPORT_TIMELINE_H_
#define OPSCOPE_REPORT_TIMELINE_H_

#include <cstddef>
#include <cstdint>

#include "opscope/report/hash.h"
#include "opscope/report/schema.h"

namespace opscope::report {

inline constexpr size_t kSlowestTimelines = 4;
inline constexpr size_t kFailedTimelines = 2;

// Tells a partition's kernels apart; never 0. `Kernel` has a KernelT's fields.
template <typename Kernel>
uint32_t KernelId(const Kernel& kernel) {
  return Hasher()
             .Add(kernel.index)
             .Add(kernel.name)
             .Add(kernel.lane)
             .Add(static_cast<uint64_t>(kernel.work))
             .value() |
         1;
}

bool HasKernels(const TimelineT& timeline);

// Keeps the latest, a typical one, the slowest and the last failed of both.
void MergeTimelines(List<TimelineT>& from, List<TimelineT>& into);

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_TIMELINE_H_
