// Finds, reads and merges report files. Every function throws Error.

#ifndef OPSCOPE_ANALYSIS_MODEL_LOAD_H_
#define OPSCOPE_ANALYSIS_MODEL_LOAD_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::analysis {

// The files among `paths`, and the reports under the folders among them, each
// once. In a folder, a report is a file that is named or starts like one.
std::vector<std::string> FindReports(const std::vector<std::string>& paths);

// Both attribute the kernels.
report::ReportT LoadReport(const std::string& path);
report::ReportT LoadReportBytes(std::string_view bytes);

// Hands over each report that FindReports finds, less what a later snapshot
// replaces.
void ForEachReport(const std::vector<std::string>& paths,
                   const std::function<void(report::ReportT&)>& visit);

// The sum of those, by AddToSum.
report::ReportT LoadMerged(const std::vector<std::string>& paths);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_LOAD_H_
