#include "opscope/analysis/render/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

constexpr size_t kMaxCellCharacters = 60;

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

size_t Characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), StartsCharacter);
}

// Converters put what tells tensors apart at either end of a name.
std::string Shortened(std::string text) {
  if (Characters(text) <= kMaxCellCharacters) return text;
  size_t head = kMaxCellCharacters / 2 - 2;
  size_t tail = text.size() - kMaxCellCharacters / 2 + 1;
  while (!StartsCharacter(text[head])) --head;
  while (tail < text.size() && !StartsCharacter(text[tail])) ++tail;
  return text.replace(head, tail - head, "...");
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
  for (const std::string& cell : cells)
    row.push_back(Shortened(Printable(cell)));
  row.resize(right_aligned_.size());
}

std::string TextTable::Render() const {
  std::vector<size_t> widths(right_aligned_.size());
  for (size_t column = 0; column < widths.size(); ++column) {
    for (size_t row = 1; row < rows_.size(); ++row) {
      widths[column] = std::max(widths[column], Characters(rows_[row][column]));
    }
    if (widths[column] == 0) continue;
    widths[column] = std::max(widths[column], Characters(rows_[0][column]));
  }
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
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
