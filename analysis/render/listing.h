// Values under named columns, which every format can show.

#ifndef OPSCOPE_ANALYSIS_RENDER_LISTING_H_
#define OPSCOPE_ANALYSIS_RENDER_LISTING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "opscope/analysis/render/document.h"
#include "opscope/analysis/render/json.h"

namespace opscope::analysis {

// Unknown, a number or text.
using Value = std::variant<std::monostate, int64_t, std::string>;

struct Listing {
  enum class Unit : uint8_t { kText, kNumber, kBytes, kDuration, kFlag };

  struct Column {
    std::string name;
    Unit unit = Unit::kText;
    // Candidate less baseline.
    bool is_change = false;
    // Left out of what people read, to keep it narrow.
    bool is_detail = false;
  };

  std::optional<size_t> Find(const std::string& column) const;

  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows;
};

template <typename T>
Value NumberOrUnknown(const std::optional<T>& number) {
  return number ? Value(static_cast<int64_t>(*number)) : Value();
}

// Without the columns that are details.
Table TableOf(const Listing& listing);
// An array of objects.
Json JsonOf(const Listing& listing);
// Each line starts with `owner`, under the heading `owner_heading`.
std::string CsvOf(const Listing& listing, const char* owner_heading,
                  const std::string& owner, bool with_header);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_LISTING_H_
