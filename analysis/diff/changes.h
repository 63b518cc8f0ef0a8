// What differs between two runs, apart from time.

#ifndef OPSCOPE_ANALYSIS_DIFF_CHANGES_H_
#define OPSCOPE_ANALYSIS_DIFF_CHANGES_H_

#include <string>
#include <vector>

#include "opscope/analysis/diff/matching.h"

namespace opscope::analysis {

struct Change {
  // "runtime", "device", "threads", "inputs", "mix", "graph", "placement",
  // "partitions" or "memory".
  std::string kind;
  std::string text;
};

std::vector<Change> ListChanges(const report::ReportT& baseline_report,
                                const report::ReportT& candidate_report,
                                const ModelPair& models,
                                const Matching& matching);

// Whether none of `changes` could slow every operator down for good.
bool KeepsSettings(const std::vector<Change>& changes);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_CHANGES_H_
