// Tables for a terminal and for a spreadsheet. Cells may hold anything.

#ifndef OPSCOPE_ANALYSIS_RENDER_TABLE_H_
#define OPSCOPE_ANALYSIS_RENDER_TABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace opscope::analysis {

class TextTable {
 public:
  // A heading that starts with '>' is right-aligned.
  explicit TextTable(const std::vector<std::string>& headings);

  void AddRow(const std::vector<std::string>& cells);

  // Indented by two spaces. A column with no content is left out.
  std::string Render() const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::vector<std::string>> rows_;
};

// One field of RFC 4180 CSV. Text is never taken for a formula, and an unknown
// number is empty.
class CsvCell {
 public:
  // NOLINTBEGIN(google-explicit-constructor): rows are written as lists.
  CsvCell() = default;
  CsvCell(std::string_view text);
  CsvCell(const std::string& text) : CsvCell(std::string_view(text)) {}
  CsvCell(const char* text) : CsvCell(std::string_view(text)) {}
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  CsvCell(T number) : field_(std::to_string(number)) {}
  CsvCell(double number);
  template <typename T>
  CsvCell(const std::optional<T>& value)
      : CsvCell(value ? CsvCell(*value) : CsvCell()) {}
  // NOLINTEND(google-explicit-constructor)

  const std::string& field() const { return field_; }

 private:
  std::string field_;
};

std::string CsvRow(const std::vector<CsvCell>& cells);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_TABLE_H_
