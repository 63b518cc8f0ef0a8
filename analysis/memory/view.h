// What `opscope memory` shows. Functions throw Error for a bad query.

#ifndef OPSCOPE_ANALYSIS_MEMORY_VIEW_H_
#define OPSCOPE_ANALYSIS_MEMORY_VIEW_H_

#include <string>
#include <vector>

#include "opscope/analysis/memory/query.h"
#include "opscope/analysis/render/document.h"
#include "opscope/analysis/render/json.h"

namespace opscope::analysis {

// With `only_list`, nothing but the answer. Otherwise the query applies to its
// list, and the others are shown beside it.
void ShowMemory(const MemoryStudy& study, const MemoryQuery& query,
                bool only_list, Document& document);
Json MemoryJson(const MemoryStudy& study, const MemoryQuery& query);
std::string MemoryCsv(const MemoryStudy& study, const MemoryQuery& query,
                      bool with_header);

// The part of it that the other commands' pages carry. `baseline` may be null.
void ShowMemoryOverview(const ModelSummary& summary, Document& document,
                        const ModelSummary* baseline = nullptr);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MEMORY_VIEW_H_
