#include "opscope/cli/range.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {
namespace {

struct Unit {
  Quantity quantity;
  std::string_view suffix;
  double factor;
};

constexpr std::array<Unit, 10> kUnits = {{{Quantity::kNumber, "", 1},
                                          {Quantity::kBytes, "", 1},
                                          {Quantity::kBytes, "B", 1},
                                          {Quantity::kBytes, "KiB", 0x1p10},
                                          {Quantity::kBytes, "MiB", 0x1p20},
                                          {Quantity::kBytes, "GiB", 0x1p30},
                                          {Quantity::kDuration, "ns", 1},
                                          {Quantity::kDuration, "us", 1e3},
                                          {Quantity::kDuration, "ms", 1e6},
                                          {Quantity::kDuration, "s", 1e9}}};

std::optional<int64_t> ParseValue(std::string_view text, Quantity quantity) {
  double number = 0;
  const auto [rest, error] =
      std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(rest - text.data());
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (number == 0 && text.empty()) return 0;
  for (const Unit& unit : kUnits) {
    if (unit.quantity == quantity && unit.suffix == text &&
        std::abs(number * unit.factor) < 0x1p62) {
      return std::llround(number * unit.factor);
    }
  }
  return std::nullopt;
}

}  // namespace

analysis::Range ParseRange(const std::string& text, Quantity quantity,
                           const std::string& option) {
  const size_t colon = text.find(':');
  const auto bound = [&](const std::string& part, int64_t open) {
    if (part.empty() && colon != std::string::npos) return open;
    if (const std::optional<int64_t> value = ParseValue(part, quantity))
      return *value;
    throw analysis::Error("{} {}: give MIN:MAX, such as {}", option, text,
                          quantity == Quantity::kBytes      ? "4096:1.5MiB"
                          : quantity == Quantity::kDuration ? "500ms:2s"
                                                            : "10:20");
  };
  const analysis::Range range = {
      bound(text.substr(0, colon), INT64_MIN),
      bound(colon == std::string::npos ? text : text.substr(colon + 1),
            INT64_MAX)};
  if (range.low > range.high)
    throw analysis::Error("{} {}: the minimum is above the maximum", option,
                          text);
  return range;
}

}  // namespace opscope::cli
