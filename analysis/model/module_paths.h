// Reads a node's module from the names that converters give to tensors.

#ifndef OPSCOPE_ANALYSIS_MODEL_MODULE_PATHS_H_
#define OPSCOPE_ANALYSIS_MODEL_MODULE_PATHS_H_

#include <string>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::analysis {

// For each node, a dotted path such as "model.2.mlp.up_proj". Where a name fits
// two modules, it is the one that holds both. Empty if the names do not tell.
std::vector<std::string> ModulePathsOf(const report::SubgraphT& graph);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_MODULE_PATHS_H_
