// The one definition of a typical time.

#ifndef OPSCOPE_ANALYSIS_MODEL_TYPICAL_H_
#define OPSCOPE_ANALYSIS_MODEL_TYPICAL_H_

#include <optional>

#include "opscope/report/schema.h"

namespace opscope::analysis {

struct Typical {
  // The mean of the middle half, which stalls do not move.
  double ns = 0;
  // The standard error of its logarithm.
  double error = 0;
};

// Nothing without steady samples.
std::optional<Typical> TypicalOf(const report::SeriesT* series);

// What the steady samples took, in all, beyond their typical time. 0 if the
// histogram cannot tell their mean from it.
double StallsOf(const report::SeriesT* series);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_TYPICAL_H_
