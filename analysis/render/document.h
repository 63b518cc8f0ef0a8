// What a person reads, described once for the terminal and the page. All text
// is raw: each kind of document escapes it.

#ifndef OPSCOPE_ANALYSIS_RENDER_DOCUMENT_H_
#define OPSCOPE_ANALYSIS_RENDER_DOCUMENT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opscope/analysis/render/chart.h"

namespace opscope::analysis {

struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): rows are written as lists.
  Cell(std::string text = "") : text(std::move(text)) {}
  Cell(const char* text) : text(text) {}
  // NOLINTEND(google-explicit-constructor)
  Cell(std::string text, std::optional<double> order)
      : text(std::move(text)), order(order) {}

  std::string text;
  // What to sort by. Among numbers, a cell without one comes last.
  std::optional<double> order;
};

Cell DurationCell(std::optional<double> ns);
Cell ShareCell(std::optional<double> fraction);
Cell BytesCell(std::optional<double> bytes);
Cell CountCell(uint64_t count);
// `cell`, with a plus sign if it is positive.
Cell Signed(Cell cell);

using Row = std::vector<Cell>;

struct Table {
  // One that starts with '>' heads numbers. A column with no content is left
  // out.
  std::vector<std::string> headings;
  std::vector<Row> rows;
};

class Document {
 public:
  virtual ~Document() = default;

  // Whether it has room for every row, and shows charts.
  virtual bool is_page() const = 0;

  virtual void Title(std::string_view title, std::string_view subtitle) = 0;
  // The rest add nothing for empty content.
  virtual void Findings(const std::vector<std::string>& findings) = 0;
  virtual void Items(std::string_view title,
                     const std::vector<std::string>& items) = 0;
  virtual void Section(std::string_view title, const Table& table) = 0;
  virtual void Figure(std::string_view title, const Chart& chart) = 0;
  virtual void Notes(const std::vector<std::string>& notes) = 0;

  // A section of `list`, each element made into a row. Text shows its start.
  template <typename List, typename Function>
  void TopSection(std::string_view title, std::vector<std::string> headings,
                  const List& list, Function to_row) {
    Table table = {std::move(headings), {}};
    for (size_t i = 0; i < list.size() && i < top(); ++i) {
      table.rows.push_back(to_row(list[i]));
    }
    Section(title, table);
    Omitted(list.size() - table.rows.size());
  }

  virtual std::string Finish() = 0;

  // How much of a list it shows.
  virtual size_t top() const { return SIZE_MAX; }

 protected:
  virtual void Omitted(size_t /*rows*/) {}
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_DOCUMENT_H_
