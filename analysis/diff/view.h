// What `opscope diff` shows.

#ifndef OPSCOPE_ANALYSIS_DIFF_VIEW_H_
#define OPSCOPE_ANALYSIS_DIFF_VIEW_H_

#include <string>

#include "opscope/analysis/diff/diff.h"
#include "opscope/analysis/render/document.h"
#include "opscope/analysis/render/json.h"

namespace opscope::analysis {

void ShowDiff(const ModelDiff& diff, Document& document);
Json DiffJson(const ModelDiff& diff);
std::string DiffCsv(const ModelDiff& diff, bool with_header);

// "face", or "hand_lite against hand_full".
std::string TitleOf(const ModelPair& models);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_VIEW_H_
