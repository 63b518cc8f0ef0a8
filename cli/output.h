// What -o may write where. Functions throw analysis::Error.

#ifndef OPSCOPE_CLI_OUTPUT_H_
#define OPSCOPE_CLI_OUTPUT_H_

#include <cstdint>
#include <optional>
#include <string>

namespace opscope::cli {

enum class OutputKind : uint8_t {
  kReport,
  kTrace,
  kText,
  kJson,
  kCsv,
  kPage,
  kOverlay
};

// The --format that a name such as "page.html" asks for, if any. `format`
// decides between the two kinds of JSON.
std::optional<std::string> FormatOfName(const std::string& path,
                                        const std::string& format);
OutputKind KindOfFormat(const std::string& format);

// Fails now if writing `path` later is bound to, or would destroy a file that
// is neither empty nor of that kind.
void CheckOutput(const std::string& path, OutputKind kind);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_OUTPUT_H_
