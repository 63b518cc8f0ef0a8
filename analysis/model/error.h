// How code at the desk fails. The message is meant for the user.

#ifndef OPSCOPE_ANALYSIS_MODEL_ERROR_H_
#define OPSCOPE_ANALYSIS_MODEL_ERROR_H_

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace opscope::analysis {

class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format,
                 Arguments&&... arguments)
      : std::runtime_error(
            fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_ERROR_H_
