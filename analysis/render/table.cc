#include "opscope/analysis/render/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

constexpr size_t kMaxCellCharacters = 60;

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

size_t Characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), StartsCharacter);
}

// Whole characters, from about `start`, in about `size` bytes.
std::string_view Excerpt(std::string_view text, size_t start, size_t size) {
  size_t end = std::min(start + size, text.size());
  while (start < end && !StartsCharacter(text[start])) ++start;
  while (end > start && end < text.size() && !StartsCharacter(text[end])) --end;
  return text.substr(start, end - start);
}

// Converters mostly put what tells tensors apart at either end of a name.
std::string Ends(std::string_view text) {
  constexpr size_t kEnd = kMaxCellCharacters / 2 - 2;
  if (Characters(text) <= kMaxCellCharacters) return std::string(text);
  return fmt::format("{}...{}", Excerpt(text, 0, kEnd),
                     Excerpt(text, text.size() - kEnd - 1, kEnd + 1));
}

// Keeps the middle part around the place where it first differs from any of
// `alike`, which have the same Ends.
std::string EndsAndDifference(std::string_view text,
                              const std::set<std::string>& alike) {
  constexpr size_t kEnd = 12;
  constexpr size_t kMiddle = kMaxCellCharacters - 2 * kEnd - 6;
  const std::string& other = *alike.rbegin();
  const std::string& first = *alike.begin();
  const size_t at =
      std::mismatch(first.begin(), first.end(), other.begin(), other.end())
          .first -
      first.begin();
  return fmt::format("{}...{}...{}", Excerpt(text, 0, kEnd),
                     Excerpt(text, at - std::min(at, kMiddle / 2), kMiddle),
                     Excerpt(text, text.size() - kEnd, kEnd));
}

// Cells that differ stay different, if need be by staying whole.
void ShortenColumn(std::vector<std::vector<std::string>>& rows, size_t column) {
  std::map<std::string, std::set<std::string>> by_ends;
  for (const auto& row : rows) {
    if (Characters(row[column]) > kMaxCellCharacters)
      by_ends[Ends(row[column])].insert(row[column]);
  }
  std::map<std::string, std::string> shortened;
  for (const auto& [ends, alike] : by_ends) {
    std::set<std::string> distinct;
    for (const std::string& text : alike)
      distinct.insert(shortened[text] = alike.size() == 1
                                            ? ends
                                            : EndsAndDifference(text, alike));
    if (distinct.size() == alike.size()) continue;
    for (const std::string& text : alike) shortened.erase(text);
  }
  for (auto& row : rows) {
    if (const auto found = shortened.find(row[column]);
        found != shortened.end())
      row[column] = found->second;
  }
}

}  // namespace

TextTable::TextTable(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& heading : headings) {
    right_aligned_.push_back(heading.rfind('>', 0) == 0);
    rows_[0].push_back(heading.substr(right_aligned_.back() ? 1 : 0));
  }
}

void TextTable::AddRow(const std::vector<std::string>& cells) {
  std::vector<std::string>& row = rows_.emplace_back();
  for (const std::string& cell : cells) row.push_back(Printable(cell));
  row.resize(right_aligned_.size());
}

std::string TextTable::Render() const {
  std::vector<std::vector<std::string>> rows = rows_;
  std::vector<size_t> widths(right_aligned_.size());
  for (size_t column = 0; column < widths.size(); ++column) {
    ShortenColumn(rows, column);
    for (size_t row = 1; row < rows.size(); ++row) {
      widths[column] = std::max(widths[column], Characters(rows[row][column]));
    }
    if (widths[column] == 0) continue;
    widths[column] = std::max(widths[column], Characters(rows[0][column]));
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      line += right_aligned_[column]
                  ? fmt::format("  {:>{}}", row[column], widths[column])
                  : fmt::format("  {:<{}}", row[column], widths[column]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) text += line + "\n";
  }
  return text;
}

CsvCell::CsvCell(std::string_view text) : field_(Printable(text)) {
  const size_t start = field_.find_first_not_of(' ');
  if (start != std::string::npos &&
      std::string_view("=+-@").find(field_[start]) != std::string_view::npos) {
    field_.insert(0, "'");
  }
  // Some spreadsheets split at semicolons, which could expose a formula.
  if (field_.find_first_of(",;\"") == std::string::npos) return;
  std::string quoted = "\"";
  for (const char c : field_) quoted.append(c == '"' ? 2 : 1, c);
  field_ = quoted + "\"";
}

CsvCell::CsvCell(double number) : field_(fmt::format("{:.10g}", number)) {}

std::string CsvRow(const std::vector<CsvCell>& cells) {
  std::string row;
  for (const CsvCell& cell : cells) row += cell.field() + ",";
  row.back() = '\n';
  return row;
}

}  // namespace opscope::analysis
