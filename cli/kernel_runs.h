// Joins the runs that timed XNNPACK's kernels to those that did not.

#ifndef OPSCOPE_CLI_KERNEL_RUNS_H_
#define OPSCOPE_CLI_KERNEL_RUNS_H_

#include "opscope/report/schema.h"

namespace opscope::cli {

// Adds their kernels, and the latest and a typical one whole, but not their
// counts or times. If any failed, it adds everything, so that the failure
// shows.
void AddKernelRuns(report::ReportT runs, report::ReportT& sum);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_KERNEL_RUNS_H_
