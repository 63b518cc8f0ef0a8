// Fits a list of kernels into a list of slots, keeping the order of both.

#ifndef OPSCOPE_ANALYSIS_ATTRIBUTION_ALIGNMENT_H_
#define OPSCOPE_ANALYSIS_ATTRIBUTION_ALIGNMENT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "opscope/analysis/attribution/xnnpack_kernels.h"

namespace opscope::analysis {

// What holds in every way of fitting them.
struct Alignment {
  // By kernel: the first and last slots that can take it.
  std::vector<size_t> first_slot;
  std::vector<size_t> last_slot;
  // By slot: whether it can take a kernel at all.
  std::vector<bool> may_fill;
};

// Nothing if there is no way, or finding them all would take too long.
std::optional<Alignment> Align(const std::vector<Slot>& slots,
                               const std::vector<KernelKinds>& kernels);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_ATTRIBUTION_ALIGNMENT_H_
