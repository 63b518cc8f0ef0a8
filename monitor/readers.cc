#include "opscope/monitor/readers.h"

#include <atomic>

#include "opscope/platform/system.h"
#include "opscope/report/hash.h"

namespace opscope::monitor {

uint64_t Readers::NewPeriodId() {
  static std::atomic<uint64_t> periods{0};
  return report::Hasher().Add(platform::LaunchId()).Add(++periods).value();
}

bool Readers::Read(Reader reader, bool reset, report::ReportT& report,
                   const Complete& complete, const report::Deliver& deliver) {
  platform::Period& last_period = last_periods_[static_cast<size_t>(reader)];
  const platform::Period period = last_period.Next();
  const auto finish = [&](report::ReportT& whole) {
    whole.start_unix_ns = period.start_unix_ns;
    whole.end_unix_ns = period.end_unix_ns;
    whole.launch = platform::LaunchId();
    complete(whole);
    if (reader == Reader::kClient) return deliver(whole);
    const report::Snapshot snapshot(period_id_, ++snapshots_);
    for (const auto& model : whole.models) model->snapshots.push_back(snapshot);
    for (const auto& pipeline : whole.pipelines)
      pipeline->snapshots.push_back(snapshot);
    return deliver(whole);
  };
  const bool is_delivered = unread_ != nullptr
                                ? unread_->Read(reader, reset, report, finish)
                                : finish(report);
  if (!is_delivered || !reset) return is_delivered;
  last_period = period;
  if (reader == Reader::kApp) period_id_ = NewPeriodId();
  return true;
}

}  // namespace opscope::monitor
