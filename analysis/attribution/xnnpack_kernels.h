// Which kernels XNNPACK may make of each model node.

#ifndef OPSCOPE_ANALYSIS_ATTRIBUTION_XNNPACK_KERNELS_H_
#define OPSCOPE_ANALYSIS_ATTRIBUTION_XNNPACK_KERNELS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::analysis {

// A set of kinds of kernel, one bit each.
using KernelKinds = uint64_t;

// Convolutions and fully connected layers: each such node is always one kernel.
extern const KernelKinds kWeightedKinds;

// Kernels that XNNPACK may add where no node asks for one.
extern const KernelKinds kAddedKinds;
inline constexpr KernelKinds kAnything = ~KernelKinds{0};

// The kind of a kernel named like "Convolution (NHWC, F32) IGEMM"; kAnything if
// the name is not known.
KernelKinds KindOfKernel(std::string_view name);

// A place for kernels in a node's work.
struct Slot {
  enum class Count : uint8_t { kOne, kAtMostOne, kAny };

  KernelKinds kinds;
  Count count;
};

// In the order in which they run. What is not known allows anything. `constant`
// says which tensors are known before the model runs.
std::vector<Slot> SlotsOf(const report::NodeT& node,
                          const report::SubgraphT& graph,
                          const std::vector<bool>& constant);

// Whether XNNPACK may do the node's work inside a SUM or MEAN that follows it.
bool IsSquare(const report::NodeT& node);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_ATTRIBUTION_XNNPACK_KERNELS_H_
