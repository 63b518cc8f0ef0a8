#include "opscope/analysis/model/load.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>

#include "opscope/analysis/attribution/attribution.h"
#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/rare_shapes.h"
#include "opscope/analysis/model/snapshots.h"
#include "opscope/report/read.h"

namespace opscope::analysis {
namespace {

namespace fs = std::filesystem;

bool IsReport(const fs::directory_entry& entry) {
  std::error_code broken_link;
  if (!entry.is_regular_file(broken_link)) return false;
  const fs::path& path = entry.path();
  if (path.extension() == report::kPartialExtension) return false;
  // Hidden files include the "._" companions that macOS adds to a copy.
  const bool hidden = path.filename().native().front() == '.';
  return (path.extension() == report::kReportExtension && !hidden) ||
         report::HasReportIdentifier(path);
}

std::vector<std::string> ReportsUnder(const std::string& folder) {
  std::vector<std::string> found;
  try {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (IsReport(entry)) found.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot list {}: {}", folder, error.code().message());
  }
  if (found.empty()) throw Error("{} holds no opscope report", folder);
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace

std::vector<std::string> FindReports(const std::vector<std::string>& paths) {
  std::vector<std::string> reports;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code unreadable;  // Reading the file will say so.
    for (std::string& file : fs::is_directory(path, unreadable)
                                 ? ReportsUnder(path)
                                 : std::vector{path}) {
      const fs::path real = fs::canonical(file, unreadable);
      if (unreadable || seen.insert(real).second) {
        reports.push_back(std::move(file));
      }
    }
  }
  return reports;
}

report::ReportT LoadReport(const std::string& path) {
  report::ReportT report;
  std::string error;
  if (!report::ReadReport(path, report, error)) throw Error("{}", error);
  AttributeKernels(report);
  return report;
}

report::ReportT LoadReportBytes(std::string_view bytes) {
  report::ReportT report;
  std::string error;
  if (!report::Parse(bytes, report, error)) throw Error("the report {}", error);
  AttributeKernels(report);
  return report;
}

void ForEachReport(const std::vector<std::string>& paths,
                   const std::function<void(report::ReportT&)>& visit) {
  const std::vector<std::string> files = FindReports(paths);
  SnapshotFilter filter(files);
  for (const std::string& file : files) {
    report::ReportT report = LoadReport(file);
    filter.RemoveReplaced(report);
    visit(report);
  }
}

report::ReportT LoadMerged(const std::vector<std::string>& paths) {
  report::ReportT sum;
  ForEachReport(paths, [&](report::ReportT& each) { AddToSum(each, sum); });
  return sum;
}

}  // namespace opscope::analysis
