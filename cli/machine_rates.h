// Measures how fast this machine computes and reads, in about a tenth of a
// second.

#ifndef OPSCOPE_CLI_MACHINE_RATES_H_
#define OPSCOPE_CLI_MACHINE_RATES_H_

#include "opscope/cli/chosen_runtime.h"
#include "opscope/report/schema.h"

namespace opscope::cli {

// Gives rates to the report's plans, if they are slow enough to have a heavy
// layer. `options` are those that the model ran with.
void AddMachineRates(const ChosenRuntime& runtime, const ModelOptions& options,
                     report::ReportT& report);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_MACHINE_RATES_H_
