// Keeps a sum of reports small, however many input shapes they bring.

#ifndef OPSCOPE_ANALYSIS_MODEL_RARE_SHAPES_H_
#define OPSCOPE_ANALYSIS_MODEL_RARE_SHAPES_H_

#include <cstddef>

#include "opscope/report/schema.h"

namespace opscope::analysis {

// A placement's first shapes stay exact in a sum; it takes on no more after
// this many.
inline constexpr size_t kMaxExactShapes = 16;

// As report::MergeReport, but further shapes go to their placement's plan of
// size classes. A model that is new to `sum` stays whole, and so do those whose
// plans a pipeline's events refer to.
void AddToSum(report::ReportT& report, report::ReportT& sum);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_RARE_SHAPES_H_
