#include "opscope/monitor/unread_stats.h"

#include <atomic>
#include <new>

#include "opscope/platform/system.h"
#include "opscope/report/hash.h"
#include "opscope/report/merge.h"
#include "opscope/report/read.h"
#include "opscope/report/write.h"

namespace opscope::monitor {
namespace {

void Add(report::ReportT report, report::Compressed& into) {
  if (report.models.empty() && report.pipelines.empty()) return;
  report::ReportT sum =
      into.empty() ? report::ReportT() : report::Unpack(into.Read());
  report::MergeReport(report, sum);
  into = report::Compressed(report::Serialize(sum));
}

}  // namespace

uint64_t UnreadStats::NewPeriodId() {
  static std::atomic<uint64_t> periods{0};
  return report::Hasher().Add(platform::LaunchId()).Add(++periods).value();
}

void UnreadStats::Settle() {
  for (size_t reader = 0; reader < waiting_.size(); ++reader) {
    if (is_owed_[reader]) Add(taken_, waiting_[reader]);
    is_owed_[reader] = false;
  }
  taken_ = {};
}

bool UnreadStats::Read(Reader reader, bool reset, const Collect& collect,
                       const Complete& complete, const Deliver& deliver) {
  const auto own = static_cast<size_t>(reader);
  Settle();
  report::ReportT report = waiting_[own].empty()
                               ? report::ReportT()
                               : report::Unpack(waiting_[own].Read());
  if (reset) {
    is_owed_ = {true, has_client_};
    collect(/*reset=*/true, taken_);
    report::ReportT copy = taken_;
    report::MergeReport(copy, report);
  } else {
    collect(/*reset=*/false, report);
  }
  const platform::Period period = last_periods_[own].Next();
  report.start_unix_ns = period.start_unix_ns;
  report.end_unix_ns = period.end_unix_ns;
  report.launch = platform::LaunchId();
  complete(report);
  if (reader == Reader::kApp) {
    const report::Snapshot snapshot(period_id_, ++snapshots_);
    for (const auto& model : report.models)
      model->snapshots.push_back(snapshot);
    for (const auto& pipeline : report.pipelines)
      pipeline->snapshots.push_back(snapshot);
  }
  if (!deliver(report)) return false;
  if (!reset) return true;
  waiting_[own] = {};
  is_owed_[own] = false;
  last_periods_[own] = period;
  if (reader == Reader::kApp) period_id_ = NewPeriodId();
  try {
    Settle();
  } catch (const std::bad_alloc&) {
    return true;  // The next call settles it.
  }
  return true;
}

}  // namespace opscope::monitor
