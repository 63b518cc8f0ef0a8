// Adds up the report's tables of plain counts.

#ifndef OPSCOPE_REPORT_COUNTS_H_
#define OPSCOPE_REPORT_COUNTS_H_

#include <cstdint>
#include <string_view>

#include "opscope/report/schema.h"

namespace opscope::report {

void AddOutliers(const OutliersT& from, OutliersT& into);
void AddOverhead(const OverheadT& from, OverheadT& into);

// Only the counts; the two must be the same event.
void AddCounts(const EventT& from, EventT& into);
// To the same event in the list, or as a new one.
void AddEvent(const EventT& from, List<EventT>& into);

void AddLoss(std::string_view reason, uint64_t count, List<LossT>& into);

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_COUNTS_H_
