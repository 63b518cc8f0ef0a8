#include "opscope/analysis/render/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <nlohmann/json.hpp>

namespace opscope::analysis {
namespace {

// Three significant digits, in the largest unit that leaves at least 1.
std::string Scaled(double value, double step,
                   std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  while (std::abs(value) >= 999.5 && unit + 1 != units.end()) {
    value /= step;
    ++unit;
  }
  int decimals = 0;
  if (unit != units.begin()) {
    decimals =
        (std::abs(value) < 99.95 ? 1 : 0) + (std::abs(value) < 9.995 ? 1 : 0);
  }
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

// The length of the character that starts `text` if a terminal would obey it,
// or else 0.
size_t ControlLength(std::string_view text, uint32_t& code) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(text[i]); };
  code = byte(0);
  if (code < 0x20 || code == 0x7f) return 1;
  if (code == 0xc2) {
    code = byte(1);
    return code < 0xa0 ? 2 : 0;
  }
  if (code != 0xe2) return 0;
  code = 0x2000 | (byte(1) & 0x3f) << 6 | (byte(2) & 0x3f);
  return (code >= 0x2028 && code <= 0x202e) ||
                 (code >= 0x2066 && code <= 0x2069)
             ? 3
             : 0;
}

}  // namespace

std::string FormatDuration(std::optional<double> ns) {
  return ns ? Scaled(*ns, 1000, {"ns", "us", "ms", "s"}) : kUnknown;
}

std::string FormatShare(std::optional<double> fraction) {
  return fraction ? fmt::format("{:.1f}%", *fraction * 100) : kUnknown;
}

std::string FormatBytes(std::optional<double> bytes) {
  return bytes ? Scaled(*bytes, 1024, {"B", "KiB", "MiB", "GiB"}) : kUnknown;
}

std::string FormatCount(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string FormatShape(const std::vector<int32_t>& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::string FormatRanges(std::vector<int32_t> numbers) {
  std::sort(numbers.begin(), numbers.end());
  std::string text;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() &&
           numbers[last + 1] - 1 == numbers[last]) {
      ++last;
    }
    text += fmt::format("{}{}", first == 0 ? "" : ", ", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

std::string FormatFingerprint(uint64_t fingerprint) {
  return fmt::format("{:016x}", fingerprint);
}

std::string ValidUtf8(std::string_view text) {
  if (std::all_of(text.begin(), text.end(),
                  [](char c) { return (c & 0x80) == 0; })) {
    return std::string(text);
  }
  using Json = nlohmann::json;
  return Json::parse(
      Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string Printable(std::string_view text) {
  const std::string valid = ValidUtf8(text);
  std::string result;
  for (std::string_view rest = valid; !rest.empty();) {
    uint32_t code = 0;
    const size_t length = ControlLength(rest, code);
    if (length > 0) {
      result += fmt::format("\\u{:04x}", code);
    } else {
      result += rest.front();
    }
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace opscope::analysis
