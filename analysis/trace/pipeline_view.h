// Shows a pipeline's statistics; docs/pipelines.md defines them.

#ifndef OPSCOPE_ANALYSIS_TRACE_PIPELINE_VIEW_H_
#define OPSCOPE_ANALYSIS_TRACE_PIPELINE_VIEW_H_

#include "opscope/analysis/render/document.h"
#include "opscope/analysis/render/json.h"
#include "opscope/report/schema.h"

namespace opscope::analysis {

void ShowPipeline(const report::ReportT& report,
                  const report::PipelineT& pipeline, Document& document);
Json PipelineJson(const report::PipelineT& pipeline);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_TRACE_PIPELINE_VIEW_H_
