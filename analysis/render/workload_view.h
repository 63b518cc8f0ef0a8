// One workload's sections, for people.

#ifndef OPSCOPE_ANALYSIS_RENDER_WORKLOAD_VIEW_H_
#define OPSCOPE_ANALYSIS_RENDER_WORKLOAD_VIEW_H_

#include <string>

#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/render/document.h"

namespace opscope::analysis {

// `label` starts each title, unless it is empty.
void ShowWorkload(const ModelSummary& summary, const std::string& label,
                  Document& document);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_WORKLOAD_VIEW_H_
