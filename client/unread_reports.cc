#include "opscope/client/unread_reports.h"

#include <optional>
#include <utility>

#include "opscope/report/merge.h"
#include "opscope/report/read.h"
#include "opscope/report/write.h"

namespace opscope::client {
namespace {

// `waiting` is the older, so its order stands.
report::ReportT Sum(const report::Compressed& waiting, report::ReportT newer) {
  if (waiting.empty()) return newer;
  report::ReportT sum = report::Unpack(waiting.Read());
  report::MergeReport(newer, sum);
  return sum;
}

}  // namespace

bool UnreadReports::Read(monitor::Reader reader, bool reset,
                         report::ReportT& report,
                         const report::Deliver& deliver) {
  report::Compressed& own = waiting_[static_cast<size_t>(reader)];
  report::Compressed& others = waiting_[1 - static_cast<size_t>(reader)];
  // Made beforehand, since nothing may fail once the report is delivered.
  std::optional<report::Compressed> for_the_other;
  if (reset && !(report.models.empty() && report.pipelines.empty()))
    for_the_other.emplace(
        report::Serialize(Sum(others, report::CopyOf(report))));
  report::ReportT whole = Sum(own, std::move(report));
  if (!deliver(whole)) return false;
  if (reset) own = {};
  if (for_the_other) others = std::move(*for_the_other);
  return true;
}

}  // namespace opscope::client
