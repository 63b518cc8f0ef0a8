// Compares one workload with the same workload.

#ifndef OPSCOPE_ANALYSIS_DIFF_WORKLOAD_DIFF_H_
#define OPSCOPE_ANALYSIS_DIFF_WORKLOAD_DIFF_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "opscope/analysis/diff/blame.h"
#include "opscope/analysis/diff/changes.h"
#include "opscope/analysis/diff/run_set.h"
#include "opscope/analysis/diff/verdict.h"
#include "opscope/analysis/diff/workload_pairs.h"
#include "opscope/analysis/model/typical.h"

namespace opscope::analysis {

// What all comparisons of one pair of models share.
struct DiffContext {
  const RunSet& baseline;
  const RunSet& candidate;
  ModelPair models;
  DiffOptions options;
  // How many workloads and sizes are compared, each of which could be wrong.
  size_t comparisons = 1;
};

// It points into the run sets.
struct WorkloadDiff : Judgement {
  // Operator by operator.
  WorkloadDiff(const DiffContext& context, const SignaturePair& signature,
               const WorkloadPair& pair);
  // By latency alone.
  WorkloadDiff(const DiffContext& context, const SignaturePair& signature,
               const SizePair& pair);
  WorkloadDiff(const WorkloadDiff&) = delete;
  WorkloadDiff& operator=(const WorkloadDiff&) = delete;

  ModelPair sides() const { return {&baseline, &candidate}; }
  // Of typical latencies: the candidate's less the baseline's, and over it.
  std::optional<double> change_ns() const;
  std::optional<double> ratio() const;

  // Empty for a model's only workload.
  std::string label;
  // Empty if unknown.
  std::string signature;
  // For a size, these have only a latency and a count.
  ModelSummary baseline;
  ModelSummary candidate;
  std::optional<Typical> baseline_typical;
  std::optional<Typical> candidate_typical;
  std::vector<Change> changes;
  Blame blame;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_WORKLOAD_DIFF_H_
