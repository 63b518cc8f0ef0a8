// Tells a leak from memory that grew once.

#ifndef OPSCOPE_ANALYSIS_MEMORY_GROWTH_H_
#define OPSCOPE_ANALYSIS_MEMORY_GROWTH_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "opscope/analysis/findings/findings.h"
#include "opscope/report/schema.h"

namespace opscope::analysis {

struct Growth {
  uint64_t from_bytes = 0;
  uint64_t to_bytes = 0;
  uint64_t ns = 0;
};

// Something only if the curve's floor rises all the way from `start_ns` to its
// end, which is its last sample or `end_ns`, whichever is later.
std::optional<Growth> SteadyGrowthOf(
    const std::vector<report::MemorySample>& curve, uint64_t start_ns,
    uint64_t end_ns, uint64_t min_bytes);

std::vector<Finding> FindGrowth(const report::ModelT& model);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MEMORY_GROWTH_H_
