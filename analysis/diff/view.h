// What `opscope diff` shows to people.

#ifndef OPSCOPE_ANALYSIS_DIFF_VIEW_H_
#define OPSCOPE_ANALYSIS_DIFF_VIEW_H_

#include <string>

#include "opscope/analysis/diff/diff.h"
#include "opscope/analysis/render/document.h"

namespace opscope::analysis {

void ShowDiff(const ModelDiff& diff, Document& document);

// "face", or "hand_lite -> hand_full" with the baseline first.
std::string TitleOf(const ModelPair& models);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_VIEW_H_
