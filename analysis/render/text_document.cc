#include "opscope/analysis/render/text_document.h"

#include <fmt/core.h>

#include <algorithm>

#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/table.h"

namespace opscope::analysis {

void TextDocument::Title(std::string_view title, std::string_view subtitle) {
  if (!text_.empty()) text_ += "\n\n";
  Line(title);
  Wrap(subtitle, "  ", "  ");
}

void TextDocument::Findings(const std::vector<std::string>& findings) {
  if (!findings.empty()) text_ += "\nFindings\n";
  for (const std::string& finding : findings) Wrap(finding, "  - ", "    ");
}

void TextDocument::Items(std::string_view title,
                         const std::vector<std::string>& items) {
  if (items.empty()) return;
  Line("");
  Line(title);
  const size_t shown = std::min(items.size(), top_);
  for (size_t i = 0; i < shown; ++i) Wrap(items[i], "  - ", "    ");
  Omitted(items.size() - shown);
}

void TextDocument::Section(std::string_view title, const Table& table) {
  if (table.rows.empty()) return;
  TextTable text(table.headings);
  for (const Row& row : table.rows) {
    std::vector<std::string> cells;
    for (const Cell& cell : row) cells.push_back(cell.text);
    text.AddRow(cells);
  }
  Line("");
  Line(title);
  text_ += text.Render();
}

void TextDocument::Notes(const std::vector<std::string>& notes) {
  if (!notes.empty()) Line("");
  for (const std::string& note : notes) Wrap(note, "", "");
}

void TextDocument::Omitted(size_t rows) {
  if (rows > 0) Line(fmt::format("  and {} more (see --top)", rows));
}

void TextDocument::Line(std::string_view line) {
  text_ += Printable(line) + "\n";
}

void TextDocument::Wrap(std::string_view text, const char* indent,
                        const char* later_indent) {
  constexpr size_t kWidth = 96;
  for (; !text.empty(); indent = later_indent) {
    size_t end = text.size() <= kWidth ? text.size() : text.rfind(' ', kWidth);
    if (end == std::string_view::npos)
      end = std::min(text.find(' '), text.size());
    Line(indent + std::string(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

}  // namespace opscope::analysis
