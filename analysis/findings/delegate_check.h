// What is wrong with the events of a delegate, judged from a report in which it
// is the only one. docs/vendors.md lists the checks.

#ifndef OPSCOPE_ANALYSIS_FINDINGS_DELEGATE_CHECK_H_
#define OPSCOPE_ANALYSIS_FINDINGS_DELEGATE_CHECK_H_

#include <string>
#include <vector>

#include "opscope/analysis/findings/findings.h"

namespace opscope::analysis {

struct Problem {
  std::string kind;
  std::string text;
};

std::vector<Problem> CheckDelegateEvents(const Analysis& analysis);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_FINDINGS_DELEGATE_CHECK_H_
