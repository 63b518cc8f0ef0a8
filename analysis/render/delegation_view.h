// A workload's partitions, and what they left on the CPU.

#ifndef OPSCOPE_ANALYSIS_RENDER_DELEGATION_VIEW_H_
#define OPSCOPE_ANALYSIS_RENDER_DELEGATION_VIEW_H_

#include <string>

#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/render/document.h"

namespace opscope::analysis {

// `prefix` starts each title.
void ShowDelegation(const ModelSummary& summary, const Costs& costs,
                    const std::string& prefix, Document& document);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_DELEGATION_VIEW_H_
