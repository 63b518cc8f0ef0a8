// A typical inference's time, added up by where it ran and by operator type.

#ifndef OPSCOPE_ANALYSIS_MODEL_TOTALS_H_
#define OPSCOPE_ANALYSIS_MODEL_TOTALS_H_

#include <optional>
#include <string>
#include <vector>

#include "opscope/analysis/model/costs.h"

namespace opscope::analysis {

// The CPU, or one delegate.
struct Owner {
  std::string lane;
  // Under the current plan.
  size_t nodes = 0;
  size_t partitions = 0;
  std::optional<double> ns;
};

std::vector<Owner> OwnersOf(const ModelSummary& summary, const Costs& costs);

struct TypeTotal {
  std::string type;
  // Those with a time; 0 for work that has no node.
  size_t nodes = 0;
  double ns = 0;
};

// Most costly first. A kernel counts under its main node's type, if it has one.
std::vector<TypeTotal> TotalsByTypeOf(const std::vector<Cost>& parts);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_TOTALS_H_
