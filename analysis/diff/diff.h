// Compares one model across two sets of runs, workload by workload.

#ifndef OPSCOPE_ANALYSIS_DIFF_DIFF_H_
#define OPSCOPE_ANALYSIS_DIFF_DIFF_H_

#include <deque>
#include <vector>

#include "opscope/analysis/diff/workload_diff.h"

namespace opscope::analysis {

// It points into the run sets and the summaries. Its verdict is the worst of
// its signatures', and its reasons include those of the workloads that have it.
struct ModelDiff : Judgement {
  // Both of `models` are set.
  ModelDiff(const RunSet& baseline, const RunSet& candidate,
            const ModelPair& models, const DiffOptions& options);

  // The one with the worst verdict and then the most time; null if none pair.
  const WorkloadDiff* Deciding() const;

  const RunSet& baseline;
  const RunSet& candidate;
  const ModelPair models;
  std::deque<WorkloadDiff> workloads;
  // The mix, and then each workload's, without repeats.
  std::vector<Change> changes;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_DIFF_H_
