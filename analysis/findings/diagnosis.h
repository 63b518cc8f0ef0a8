// Why inferences were slow. docs/slow-inferences.md gives the rules.

#ifndef OPSCOPE_ANALYSIS_FINDINGS_DIAGNOSIS_H_
#define OPSCOPE_ANALYSIS_FINDINGS_DIAGNOSIS_H_

#include <memory>
#include <string>
#include <vector>

#include "opscope/analysis/findings/findings.h"
#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/trace/operators.h"

namespace opscope::analysis {

// An inference that the flight recorder kept. It points into the report.
struct KeptInference {
  const report::PlanT* plan = nullptr;
  const report::TimelineT* timeline = nullptr;
  std::vector<OperatorSlice> slices;
  // For a slow one: "competing_thread", "slow_operator", "heat",
  // "waking_from_idle" or "unknown"; and the operator, or the missing evidence.
  std::string cause;
  std::string detail;
};

const char* NameOf(report::Kept kept);
// Empty if unknown.
const char* NameOf(report::Thermal thermal);

// Plan by plan: the slowest first, then the failed, the typical and the latest.
std::vector<KeptInference> KeptInferencesOf(const ModelSummary& summary);

// The steady inferences with one value of one tag.
struct Circumstance {
  std::string key;
  std::string value;
  bool is_built_in = false;
  std::unique_ptr<report::SeriesT> latency;
};

std::vector<Circumstance> CircumstancesOf(
    const std::vector<const report::PlanT*>& plans);

std::vector<Finding> Diagnose(const ModelSummary& summary);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_FINDINGS_DIAGNOSIS_H_
