// Reads from a model file what the runtime does not tell.

#ifndef OPSCOPE_CLI_SUBGRAPH_NAMES_H_
#define OPSCOPE_CLI_SUBGRAPH_NAMES_H_

#include <string>

#include "opscope/report/schema.h"

namespace opscope::cli {

// Gives the subgraphs of the report's models the names that Model Explorer
// shows for the file's, and their plans the signatures' names. Throws
// analysis::Error if it is not a model.
void NameSubgraphs(const std::string& model_path, report::ReportT& report);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_SUBGRAPH_NAMES_H_
