#include "opscope/monitor/unread_stats.h"

#include <zlib.h>

#include <atomic>
#include <new>
#include <utility>
#include <vector>

#include "opscope/platform/system.h"
#include "opscope/report/file.h"
#include "opscope/report/hash.h"
#include "opscope/report/merge.h"

namespace opscope::monitor {

report::ReportT UnreadStats::CompressedReport::Read() const {
  report::ReportT report;
  if (size == 0) return report;
  std::vector<uint64_t> aligned(size / sizeof(uint64_t) + 1);
  uLongf length = size;
  if (uncompress(reinterpret_cast<Bytef*>(aligned.data()), &length,
                 deflated.data(), deflated.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  report::GetReport(aligned.data())->UnPackTo(&report);
  return report;
}

void UnreadStats::CompressedReport::Add(report::ReportT report) {
  if (report.models.empty() && report.pipelines.empty()) return;
  report::ReportT sum = Read();
  report::MergeReport(report, sum);
  const std::string bytes = report::Serialize(sum);
  uLongf length = compressBound(bytes.size());
  std::vector<uint8_t> room(length);
  if (compress2(room.data(), &length,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
                Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  *this = {{room.data(), room.data() + length}, bytes.size()};
}

uint64_t UnreadStats::NewPeriodId() {
  static std::atomic<uint64_t> periods{0};
  return report::Hasher().Add(platform::LaunchId()).Add(++periods).value();
}

void UnreadStats::Settle() {
  for (size_t reader = 0; reader < waiting_.size(); ++reader) {
    if (is_owed_[reader]) waiting_[reader].Add(taken_);
    is_owed_[reader] = false;
  }
  taken_ = {};
}

bool UnreadStats::Read(Reader reader, bool reset, const Collect& collect,
                       const Complete& complete, const Deliver& deliver) {
  const auto own = static_cast<size_t>(reader);
  Settle();
  report::ReportT report = waiting_[own].Read();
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
