// What `opscope diff` gives to programs.

#ifndef OPSCOPE_ANALYSIS_DIFF_DATA_H_
#define OPSCOPE_ANALYSIS_DIFF_DATA_H_

#include <string>

#include "opscope/analysis/diff/diff.h"
#include "opscope/analysis/render/json.h"

namespace opscope::analysis {

Json DiffJson(const ModelDiff& diff);
std::string DiffCsv(const ModelDiff& diff, bool with_header);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_DATA_H_
