// Ties kernels to model nodes where the delegate does not.
// docs/delegates.md gives the method.

#ifndef OPSCOPE_ANALYSIS_ATTRIBUTION_ATTRIBUTION_H_
#define OPSCOPE_ANALYSIS_ATTRIBUTION_ATTRIBUTION_H_

#include "opscope/report/schema.h"

namespace opscope::analysis {

// Fills in each kernel's nodes, its main one first; an ambiguous kernel gets
// none. Call it before merging, which may mix different lists of kernels.
void AttributeKernels(report::ReportT& report);
void AttributeKernels(const report::SubgraphT& graph,
                      report::PartitionT& partition);

// Whether the kernels' nodes are worked out, as opposed to reported.
bool IsInferred(const report::PartitionT& partition);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_ATTRIBUTION_ATTRIBUTION_H_
