// An app's reports overlap until it resets: each holds all of the one before.
// This keeps a set of files from counting anything twice.

#ifndef OPSCOPE_ANALYSIS_MODEL_SNAPSHOTS_H_
#define OPSCOPE_ANALYSIS_MODEL_SNAPSHOTS_H_

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::analysis {

class SnapshotFilter {
 public:
  // Looks into each file. A pipe can be read only once, so its report replaces
  // only those that come after it.
  explicit SnapshotFilter(const std::vector<std::string>& paths);

  // Takes out of `report` what another file holds too, in a later snapshot or
  // in a copy that came here before. A pipeline keeps its events, which the
  // later snapshot's ring may have lost. Returns whether it took anything.
  bool RemoveReplaced(report::ReportT& report);

 private:
  bool IsReplaced(const std::vector<report::Snapshot>& snapshots) const;

  // By period: the lowest number that is still wanted.
  std::unordered_map<uint64_t, uint64_t> wanted_;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_SNAPSHOTS_H_
