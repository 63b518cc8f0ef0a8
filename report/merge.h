// Adding reports up. Merging is exact and associative.

#ifndef OPSCOPE_REPORT_MERGE_H_
#define OPSCOPE_REPORT_MERGE_H_

#include "opscope/report/counts.h"

namespace opscope::report {

// Models add up when name and fingerprint agree, plans when their keys do.
// Each function takes what it needs out of `from`.
void MergeReport(ReportT& from, ReportT& into);
// Whatever their names. Their graphs must be the same, where they have one.
void MergeModel(ModelT& from, ModelT& into);
void MergePlan(PlanT& from, List<PlanT>& into);
void MergePartition(PartitionT& from, PartitionT& into);

// Whether their times add up.
bool SameKernel(const KernelT& a, const KernelT& b);

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_MERGE_H_
