// Text and charts as HTML.

#ifndef OPSCOPE_ANALYSIS_RENDER_HTML_H_
#define OPSCOPE_ANALYSIS_RENDER_HTML_H_

#include <map>
#include <string>
#include <string_view>

#include "opscope/analysis/render/chart.h"

namespace opscope::analysis {

// Safe between tags and in a quoted attribute.
std::string EscapeHtml(std::string_view text);

// Gives each series of a page one colour, in all of its charts.
using Palette = std::map<std::string, size_t>;

std::string ChartHtml(const Chart& chart, Palette& palette);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_HTML_H_
