#include "opscope/analysis/model/snapshots.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "opscope/analysis/model/erase_if.h"
#include "opscope/report/read.h"

namespace opscope::analysis {

SnapshotFilter::SnapshotFilter(const std::vector<std::string>& paths) {
  if (paths.size() < 2) return;
  for (const std::string& path : paths) {
    std::error_code unreadable;  // Reading the file will say so.
    if (!std::filesystem::is_regular_file(path, unreadable)) continue;
    for (const report::Snapshot& snapshot : report::ReadSnapshots(path)) {
      uint64_t& wanted = wanted_[snapshot.period()];
      wanted = std::max(wanted, snapshot.number());
    }
  }
}

// A sum of several monitors cannot be taken apart, so all must be replaced.
bool SnapshotFilter::IsReplaced(
    const std::vector<report::Snapshot>& snapshots) const {
  return !snapshots.empty() &&
         std::all_of(snapshots.begin(), snapshots.end(), [&](const auto& each) {
           const auto wanted = wanted_.find(each.period());
           return wanted != wanted_.end() && each.number() < wanted->second;
         });
}

bool SnapshotFilter::RemoveReplaced(report::ReportT& report) {
  std::vector<report::Snapshot> kept;
  bool took = false;
  const auto is_replaced = [&](const auto& part) {
    const std::vector<report::Snapshot>& own = part->snapshots;
    if (IsReplaced(own)) return took = true;
    kept.insert(kept.end(), own.begin(), own.end());
    return false;
  };
  auto& models = report.models;
  EraseIf(models, is_replaced);
  for (auto& pipeline : report.pipelines) {
    if (!is_replaced(pipeline)) continue;
    report::PipelineT events;
    events.name = pipeline->name;
    events.captures = std::move(pipeline->captures);
    *pipeline = std::move(events);
  }
  for (const report::Snapshot& snapshot : kept) {
    uint64_t& wanted = wanted_[snapshot.period()];
    wanted = std::max(wanted, snapshot.number() + 1);
  }
  return took;
}

}  // namespace opscope::analysis
