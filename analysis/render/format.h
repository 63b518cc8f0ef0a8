// Numbers and names as people read them. Nothing depends on the locale.

#ifndef OPSCOPE_ANALYSIS_RENDER_FORMAT_H_
#define OPSCOPE_ANALYSIS_RENDER_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opscope::analysis {

inline constexpr char kUnknown[] = "unknown";

// "1.52 ms", "97.3%" and "1.82 MiB"; kUnknown for nothing.
std::string FormatDuration(std::optional<double> ns);
std::string FormatShare(std::optional<double> fraction);
std::string FormatBytes(std::optional<double> bytes);

// "1 node", "2 nodes".
std::string FormatCount(uint64_t count, std::string_view noun);
// "1x128x128x3", or "scalar".
std::string FormatShape(const std::vector<int32_t>& shape);
// "0-3, 7".
std::string FormatRanges(std::vector<int32_t> numbers);
std::string FormatFingerprint(uint64_t fingerprint);

// With U+FFFD in place of whatever is not UTF-8.
std::string ValidUtf8(std::string_view text);

// Safe on a terminal: control and direction characters become "\u001b" and so
// on.
std::string Printable(std::string_view text);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_FORMAT_H_
