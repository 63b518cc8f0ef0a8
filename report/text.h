// Text handling that does not depend on the locale.

#ifndef OPSCOPE_REPORT_TEXT_H_
#define OPSCOPE_REPORT_TEXT_H_

#include <string>
#include <string_view>

namespace opscope::report {

inline std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_TEXT_H_
