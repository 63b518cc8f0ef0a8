// Shows the flight recorder's inferences, and latency by circumstance.

#ifndef OPSCOPE_ANALYSIS_RENDER_DIAGNOSIS_VIEW_H_
#define OPSCOPE_ANALYSIS_RENDER_DIAGNOSIS_VIEW_H_

#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/render/document.h"
#include "opscope/analysis/render/json.h"

namespace opscope::analysis {

void ShowDiagnosis(const ModelSummary& summary, Document& document);
Json DiagnosisJson(const ModelSummary& summary);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_DIAGNOSIS_VIEW_H_
