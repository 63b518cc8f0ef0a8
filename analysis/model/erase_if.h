// C++20's std::erase_if.

#ifndef OPSCOPE_ANALYSIS_MODEL_ERASE_IF_H_
#define OPSCOPE_ANALYSIS_MODEL_ERASE_IF_H_

#include <algorithm>

namespace opscope::analysis {

template <typename List, typename Predicate>
void EraseIf(List& list, Predicate predicate) {
  list.erase(std::remove_if(list.begin(), list.end(), predicate), list.end());
}

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_ERASE_IF_H_
