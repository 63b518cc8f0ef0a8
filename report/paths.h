// Keeps paths, which can hold a person's name, out of reports and uploads.

#ifndef OPSCOPE_REPORT_PATHS_H_
#define OPSCOPE_REPORT_PATHS_H_

#include <string>
#include <string_view>

namespace opscope::report {

// The file's name in a path or URI, of any system; other text stays whole.
std::string_view LastPartOf(std::string_view name);

// Puts "<path>" for each path in a message. Of a source file, as in the
// runtime's failed checks, the name stays. So does a word such as "fp16/int8".
std::string WithoutPaths(std::string_view message);

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_PATHS_H_
