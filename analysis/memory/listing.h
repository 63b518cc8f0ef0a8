// Memory's rows and curves, as listings.

#ifndef OPSCOPE_ANALYSIS_MEMORY_LISTING_H_
#define OPSCOPE_ANALYSIS_MEMORY_LISTING_H_

#include <cstdint>
#include <vector>

#include "opscope/analysis/memory/pairing.h"
#include "opscope/analysis/memory/usage.h"
#include "opscope/analysis/render/listing.h"

namespace opscope::analysis {

enum class MemoryList : uint8_t {
  kComponents,
  kTensors,
  kAllocations,
  kNodeCurve,
  kTimeCurve
};

// `list` is no curve. When `compared`, each number has three columns: its
// change, and both sides. Only bytes change where a side is missing.
Listing ListRows(MemoryList list, const std::vector<RowPair>& pairs,
                 bool compared);

// `baseline` may be null. If not, points with the same place share a row, and
// nothing is interpolated.
Listing ListCurve(MemoryList list, const MemoryUsage& candidate,
                  const MemoryUsage* baseline);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MEMORY_LISTING_H_
