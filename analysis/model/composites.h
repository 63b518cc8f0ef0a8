// Shows a composite as the one operator that its author wrote.

#ifndef OPSCOPE_ANALYSIS_MODEL_COMPOSITES_H_
#define OPSCOPE_ANALYSIS_MODEL_COMPOSITES_H_

#include <vector>

#include "opscope/analysis/model/costs.h"

namespace opscope::analysis {

// The parts, most costly first, with each composite's body moved into it.
// Composites that share a body share its time by their calls.
std::vector<Cost> RollUpComposites(const Costs& costs);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_COMPOSITES_H_
