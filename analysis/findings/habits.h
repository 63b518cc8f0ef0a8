// What an app's way of using its interpreter costs it.

#ifndef OPSCOPE_ANALYSIS_FINDINGS_HABITS_H_
#define OPSCOPE_ANALYSIS_FINDINGS_HABITS_H_

#include <vector>

#include "opscope/analysis/findings/findings.h"

namespace opscope::analysis {

std::vector<Finding> FindCostlyHabits(const ModelSummary& summary,
                                      const Audit& audit);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_FINDINGS_HABITS_H_
