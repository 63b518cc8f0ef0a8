// Adds to a report the names that only the model's file has.

#ifndef OPSCOPE_CLI_SUBGRAPH_NAMES_H_
#define OPSCOPE_CLI_SUBGRAPH_NAMES_H_

#include "opscope/cli/model_file.h"
#include "opscope/report/schema.h"

namespace opscope::cli {

// Gives the subgraphs of the report's models the names that Model Explorer
// shows for the file's, and their plans the signatures' names.
void NameSubgraphs(const ModelFile& file, report::ReportT& report);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_SUBGRAPH_NAMES_H_
