// Charts of memory.

#ifndef OPSCOPE_ANALYSIS_MEMORY_CHARTS_H_
#define OPSCOPE_ANALYSIS_MEMORY_CHARTS_H_

#include <string>
#include <vector>

#include "opscope/analysis/memory/query.h"
#include "opscope/analysis/render/chart.h"

namespace opscope::analysis {

// Each tensor of the reused arena, by offset and lifetime, with the peak
// marked.
Chart ArenaMap(const MemoryUsage& usage, const Arena& arena);

// These two show the baseline too, if there is one.
Chart LiveBytesChart(const MemoryStudy& study, int32_t subgraph);
Chart TimeChart(
    const MemoryStudy& study,
    std::vector<report::MemorySample> report::MemoryHistoryT::* curve);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MEMORY_CHARTS_H_
