// What `opscope check-delegate` prints. `analysis` is null if the delegate
// killed the run.

#ifndef OPSCOPE_ANALYSIS_FINDINGS_DELEGATE_CHECK_VIEW_H_
#define OPSCOPE_ANALYSIS_FINDINGS_DELEGATE_CHECK_VIEW_H_

#include <string>
#include <vector>

#include "opscope/analysis/findings/delegate_check.h"

namespace opscope::analysis {

std::string DelegateCheckText(const Analysis* analysis,
                              const std::vector<Problem>& problems);
std::string DelegateCheckJson(const Analysis* analysis,
                              const std::vector<Problem>& problems);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_FINDINGS_DELEGATE_CHECK_VIEW_H_
