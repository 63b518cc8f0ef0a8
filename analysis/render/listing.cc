#include "opscope/analysis/render/listing.h"

#include <algorithm>

#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/table.h"

namespace opscope::analysis {
namespace {

using Unit = Listing::Unit;

Cell CellOf(const Listing::Column& column, const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* number = std::get_if<int64_t>(&value);
  if (number == nullptr) return column.name == "bytes" ? kUnknown : "";
  if (column.unit == Unit::kFlag) return *number != 0 ? "yes" : "";
  const Cell cell = column.unit == Unit::kBytes ? BytesCell(*number)
                    : column.unit == Unit::kDuration
                        ? DurationCell(*number)
                        : Cell(std::to_string(*number), *number);
  return column.is_change ? Signed(cell) : cell;
}

std::string HeadingOf(const Listing::Column& column) {
  std::string words = column.name;
  for (const std::string_view unit : {"_bytes", "_ns"})
    words.erase(std::min(words.find(unit), words.size()));
  std::replace(words.begin(), words.end(), '_', ' ');
  if (column.is_change) words = words == "bytes" ? "change" : words + " change";
  return (column.unit == Unit::kText || column.unit == Unit::kFlag ? "" : ">") +
         words;
}

}  // namespace

std::optional<size_t> Listing::Find(const std::string& column) const {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name == column) return i;
  }
  return std::nullopt;
}

Table TableOf(const Listing& listing) {
  Table table;
  table.rows.resize(listing.rows.size());
  for (size_t i = 0; i < listing.columns.size(); ++i) {
    const Listing::Column& column = listing.columns[i];
    if (column.is_detail) continue;
    table.headings.push_back(HeadingOf(column));
    for (size_t row = 0; row < table.rows.size(); ++row)
      table.rows[row].push_back(CellOf(column, listing.rows[row][i]));
  }
  return table;
}

Json JsonOf(const Listing& listing) {
  return ArrayOf(listing.rows, [&](const std::vector<Value>& values) {
    Json row = Json::object();
    for (size_t i = 0; i < values.size(); ++i) {
      Json& value = row[listing.columns[i].name];
      if (const auto* text = std::get_if<std::string>(&values[i]))
        value = *text;
      if (const auto* number = std::get_if<int64_t>(&values[i])) {
        value = listing.columns[i].unit == Unit::kFlag ? Json(*number != 0)
                                                       : Json(*number);
      }
    }
    return row;
  });
}

std::string CsvOf(const Listing& listing, const char* owner_heading,
                  const std::string& owner, bool with_header) {
  std::vector<CsvCell> cells = {owner_heading};
  for (const Listing::Column& column : listing.columns)
    cells.emplace_back(column.name);
  std::string csv = with_header ? CsvRow(cells) : "";
  for (const std::vector<Value>& row : listing.rows) {
    cells = {owner};
    for (const Value& value : row) {
      CsvCell& cell = cells.emplace_back();
      if (const auto* text = std::get_if<std::string>(&value)) cell = *text;
      if (const auto* number = std::get_if<int64_t>(&value)) cell = *number;
    }
    csv += CsvRow(cells);
  }
  return csv;
}

}  // namespace opscope::analysis
