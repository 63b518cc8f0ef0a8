// Keeps the runtimes' INFO and VERBOSE lines off standard error.

#ifndef OPSCOPE_CLI_INFO_LINES_H_
#define OPSCOPE_CLI_INFO_LINES_H_

namespace opscope::cli {

// Call it before there is a second thread. Warnings and errors still show.
void DropInfoLines();

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_INFO_LINES_H_
