#include "opscope/analysis/render/document.h"

#include "opscope/analysis/render/format.h"

namespace opscope::analysis {

Cell DurationCell(std::optional<double> ns) { return {FormatDuration(ns), ns}; }

Cell ShareCell(std::optional<double> fraction) {
  return {FormatShare(fraction), fraction};
}

Cell BytesCell(std::optional<double> bytes) {
  return {FormatBytes(bytes), bytes};
}

Cell CountCell(uint64_t count) { return {std::to_string(count), count}; }

Cell Signed(Cell cell) {
  if (cell.order > 0) cell.text.insert(0, "+");
  return cell;
}

}  // namespace opscope::analysis
