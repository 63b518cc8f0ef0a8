// What --delegate-option asks of XNNPACK. Functions throw analysis::Error.

#ifndef OPSCOPE_CLI_XNNPACK_OPTIONS_H_
#define OPSCOPE_CLI_XNNPACK_OPTIONS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace opscope::cli {

struct XnnpackOptions {
  // Of TFLITE_XNNPACK_DELEGATE_FLAG_*: QS8 with QU8, and FORCE_FP16.
  static constexpr int32_t kQuantizedFlags = 1 | 2;
  static constexpr int32_t kHalfPrecisionFlag = 4;

  // On top of the runtime's defaults.
  int32_t flags = 0;
  // A file of packed weights, which XNNPACK writes once and then maps.
  std::string weight_cache;
};

// It skips the options that are not XNNPACK's.
XnnpackOptions ParseXnnpackOptions(const std::vector<std::string>& options);

// A plugin is given all options, so with one, none counts as unused.
void RefuseUnusedOptions(const std::vector<std::string>& delegates,
                         const std::vector<std::string>& options);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_XNNPACK_OPTIONS_H_
