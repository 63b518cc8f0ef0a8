// What changing the shapes of inputs costs an app.

#ifndef OPSCOPE_ANALYSIS_MODEL_RESIZING_H_
#define OPSCOPE_ANALYSIS_MODEL_RESIZING_H_

#include <optional>

#include "opscope/analysis/model/summary.h"

namespace opscope::analysis {

// In half of twenty or more inferences.
bool IsResizedOften(const ModelSummary& summary);

// Per resize, from the app's marks around allocating or around calls that do so
// themselves. Unknown without either.
std::optional<double> ResizingNsOf(const ModelSummary& summary);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_RESIZING_H_
