// What is wrong with a model's run, in plain sentences. docs/findings.md lists
// them with their thresholds.

#ifndef OPSCOPE_ANALYSIS_FINDINGS_FINDINGS_H_
#define OPSCOPE_ANALYSIS_FINDINGS_FINDINGS_H_

#include <optional>
#include <string>
#include <vector>

#include "opscope/analysis/findings/audit.h"
#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/render/json.h"

namespace opscope::analysis {

struct Finding {
  // Stable, for programs.
  std::string kind;
  // With its evidence.
  std::string text;
  // The part of all inference time that it concerns, if that was measured.
  std::optional<double> share;
};

// What costs less per inference, or less in all, is not worth a finding.
inline constexpr double kLeastCostNs = 100e3;
inline constexpr double kLeastTotalCostNs = 5e6;

std::vector<std::string> TextsOf(const std::vector<Finding>& findings);

Json FindingJson(const Finding& finding);

// Everything that views show of one model. It points into the summary.
struct Analysis {
  explicit Analysis(const ModelSummary& summary);

  const ModelSummary& summary;
  const Costs costs;
  const Audit audit;
  // Most costly first; none for a healthy run.
  std::vector<Finding> findings;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_FINDINGS_FINDINGS_H_
