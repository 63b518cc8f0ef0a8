// Who makes and who uses each tensor of a subgraph.

#ifndef OPSCOPE_ANALYSIS_MODEL_WIRING_H_
#define OPSCOPE_ANALYSIS_MODEL_WIRING_H_

#include <cstdint>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::analysis {

// Each list is indexed by tensor.
struct Wiring {
  explicit Wiring(const report::SubgraphT& graph);

  // A node, or -1.
  std::vector<int32_t> producer;
  std::vector<std::vector<int32_t>> consumers;
  // Stored in the model, or unpacked from what is.
  std::vector<bool> constant;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_WIRING_H_
