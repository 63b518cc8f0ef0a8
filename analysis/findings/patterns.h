// Patterns in one plan's latency, over time and in its distribution. The plan
// must have one set of input shapes. `where` follows the word "latency", and
// may be empty.

#ifndef OPSCOPE_ANALYSIS_FINDINGS_PATTERNS_H_
#define OPSCOPE_ANALYSIS_FINDINGS_PATTERNS_H_

#include <optional>
#include <string>

#include "opscope/analysis/findings/findings.h"

namespace opscope::analysis {

// A `share` is of the plan's own time.
std::optional<Finding> FindSlowStart(const report::PlanT& plan,
                                     const std::string& where);
std::optional<Finding> FindDrift(const report::PlanT& plan,
                                 const std::string& where);
std::optional<Finding> FindTwoSpeeds(const report::PlanT& plan,
                                     const std::string& where);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_FINDINGS_PATTERNS_H_
