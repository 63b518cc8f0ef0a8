// A report in each format; docs/command.md describes them.

#ifndef OPSCOPE_ANALYSIS_RENDER_RENDER_H_
#define OPSCOPE_ANALYSIS_RENDER_RENDER_H_

#include <string>

#include "opscope/analysis/render/document.h"
#include "opscope/report/schema.h"

namespace opscope::analysis {

inline constexpr int kJsonSchemaVersion = 1;

void ShowReport(const report::ReportT& report, Document& document);
std::string RenderJson(const report::ReportT& report);
std::string RenderCsv(const report::ReportT& report);

// Model Explorer's custom node data: microseconds per inference. Throws Error
// unless the report has exactly one model.
std::string RenderOverlay(const report::ReportT& report);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_RENDER_H_
