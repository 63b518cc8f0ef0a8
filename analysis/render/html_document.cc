#include "opscope/analysis/render/html_document.h"

#include <fmt/core.h>

#include <algorithm>

#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/json.h"

namespace opscope::analysis {
namespace {

// page.css and page.js, as string literals.
constexpr char kStyle[] =
#include "page.css.inc"
    ;
constexpr char kScript[] =
#include "page.js.inc"
    ;

// These are in the markup, so that they show without scripts.
constexpr size_t kFirstRows = 20;

std::vector<size_t> UsedColumns(const Table& table) {
  std::vector<size_t> used;
  for (size_t column = 0; column < table.headings.size(); ++column) {
    if (std::any_of(table.rows.begin(), table.rows.end(), [&](const Row& row) {
          return column < row.size() && !row[column].text.empty();
        })) {
      used.push_back(column);
    }
  }
  return used;
}

const Cell& CellAt(const Row& row, size_t column) {
  static const Cell empty;
  return column < row.size() ? row[column] : empty;
}

// Each cell is its text, or its text and order.
std::string RowsScript(const Table& table, const std::vector<size_t>& columns) {
  const Json rows = ArrayOf(table.rows, [&](const Row& row) {
    return ArrayOf(columns, [&](size_t column) {
      const Cell& cell = CellAt(row, column);
      const std::string text = Printable(cell.text);
      return cell.order ? Json::array({text, *cell.order}) : Json(text);
    });
  });
  std::string script = "<script type=\"application/json\">";
  for (const char c : Dump(rows, /*indent=*/-1)) {
    if (c == '<') {
      script += "\\u003c";
    } else {
      script += c;
    }
  }
  return script + "</script>";
}

}  // namespace

void HtmlDocument::Title(std::string_view title, std::string_view subtitle) {
  if (title_.empty()) title_ = EscapeHtml(title);
  body_ += fmt::format("<header><h1>{}</h1><p>{}</p></header>\n",
                       EscapeHtml(title), EscapeHtml(subtitle));
}

void HtmlDocument::Findings(const std::vector<std::string>& findings) {
  List("Findings", "findings", findings);
}

void HtmlDocument::Items(std::string_view title,
                         const std::vector<std::string>& items) {
  List(title, "items", items);
}

void HtmlDocument::List(std::string_view title, const char* style,
                        const std::vector<std::string>& items) {
  if (items.empty()) return;
  body_ += fmt::format("<section><h2>{}</h2><ul class=\"{}\">",
                       EscapeHtml(title), style);
  for (const std::string& item : items)
    body_ += "<li>" + EscapeHtml(item) + "</li>";
  body_ += "</ul></section>\n";
}

void HtmlDocument::Section(std::string_view title, const Table& table) {
  if (table.rows.empty()) return;
  const std::vector<size_t> columns = UsedColumns(table);
  const auto is_number = [&](size_t column) {
    return table.headings[column].rfind('>', 0) == 0;
  };
  const auto cell = [&](const char* tag, size_t column, std::string_view text) {
    body_ +=
        fmt::format("<{0}{1}>{2}</{0}>", tag,
                    is_number(column) ? " class=\"n\"" : "", EscapeHtml(text));
  };
  body_ += fmt::format(
      "<section><h2>{}</h2><div class=\"scroll\"><table><thead><tr>",
      EscapeHtml(title));
  for (const size_t column : columns) {
    cell("th", column,
         table.headings[column].substr(is_number(column) ? 1 : 0));
  }
  body_ += "</tr></thead><tbody>";
  for (size_t i = 0; i < table.rows.size() && i < kFirstRows; ++i) {
    body_ += "<tr>";
    for (const size_t column : columns)
      cell("td", column, CellAt(table.rows[i], column).text);
    body_ += "</tr>";
  }
  body_ += "</tbody></table></div>";
  if (table.rows.size() > kFirstRows) {
    body_ +=
        fmt::format("<noscript><p>{} more rows need JavaScript.</p></noscript>",
                    table.rows.size() - kFirstRows);
  }
  if (table.rows.size() > 1) body_ += RowsScript(table, columns);
  body_ += "</section>\n";
}

void HtmlDocument::Figure(std::string_view title, const Chart& chart) {
  if (chart.empty()) return;
  body_ += fmt::format("<section><h2>{}</h2>{}</section>\n", EscapeHtml(title),
                       ChartHtml(chart, palette_));
}

void HtmlDocument::Notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    body_ += "<p class=\"notes\">" + EscapeHtml(note) + "</p>\n";
  }
}

std::string HtmlDocument::Finish() {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
      "'none'; "
      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, "
      "initial-scale=1\">\n"
      "<title>{} - opscope</title>\n<style>{}</style></head>\n"
      "<body><main>\n{}</main>\n<script>{}</script></body></html>\n",
      title_, kStyle, body_, kScript);
}

}  // namespace opscope::analysis
