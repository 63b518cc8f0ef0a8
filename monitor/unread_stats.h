// Lets the app and its client each read all of the same statistics, whenever
// the other resets them. Not thread-safe.

#ifndef OPSCOPE_MONITOR_UNREAD_STATS_H_
#define OPSCOPE_MONITOR_UNREAD_STATS_H_

#include <array>
#include <cstdint>
#include <functional>

#include "opscope/platform/clock.h"
#include "opscope/report/compressed.h"
#include "opscope/report/schema.h"

namespace opscope::monitor {

enum class Reader : uint8_t { kApp, kClient };

using Deliver = std::function<bool(report::ReportT&)>;

class UnreadStats {
 public:
  // Adds the live statistics to a report. With `reset`, the report is empty at
  // first, and exactly what it gets is cleared, even if this throws.
  using Collect = std::function<void(bool reset, report::ReportT&)>;

  // Finishes a report with what is never added up.
  using Complete = std::function<void(report::ReportT&)>;

  explicit UnreadStats(bool has_client) : has_client_(has_client) {}

  // Hands `deliver` a copy of everything since this reader's last reset. With
  // `reset`, forgets that, unless `deliver` returns false or throws.
  bool Read(Reader reader, bool reset, const Collect& collect,
            const Complete& complete, const Deliver& deliver);

 private:
  static uint64_t NewPeriodId();
  // Moves `taken_` into `waiting_`, for each reader that is owed it.
  void Settle();

  const bool has_client_;
  // Indexed by Reader. Each ends at that reader's last reset.
  std::array<platform::Period, 2> last_periods_ = {platform::Period::Now(),
                                                   platform::Period::Now()};
  // Of the app's reports since its last reset.
  uint64_t period_id_ = NewPeriodId();
  uint64_t snapshots_ = 0;
  // Taken out of the statistics, but not in `waiting_` yet.
  report::ReportT taken_;
  // Both are indexed by Reader. Many apps never read, so what waits for a
  // reader is kept compressed.
  std::array<bool, 2> is_owed_ = {};
  std::array<report::Compressed, 2> waiting_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_UNREAD_STATS_H_
