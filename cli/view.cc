#include "opscope/cli/view.h"

#include <fmt/format.h>

#include "opscope/analysis/model/erase_if.h"
#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/load.h"
#include "opscope/analysis/render/html_document.h"
#include "opscope/analysis/render/render.h"
#include "opscope/analysis/render/text_document.h"
#include "opscope/cli/files.h"

namespace opscope::cli {

std::unique_ptr<analysis::Document> MakeDocument(const ViewOptions& view) {
  if (view.format == "html") return std::make_unique<analysis::HtmlDocument>();
  return std::make_unique<analysis::TextDocument>(view.top);
}

bool SelectModels(const ViewOptions& view, report::ReportT& report) {
  if (!view.model) return true;
  auto& models = report.models;
  analysis::EraseIf(
      models, [&](const auto& model) { return model->name != *view.model; });
  return !models.empty();
}

report::ReportT LoadSelected(const std::vector<std::string>& paths,
                             const ViewOptions& view) {
  report::ReportT report = analysis::LoadMerged(paths);
  if (!SelectModels(view, report)) {
    throw analysis::Error("--model \"{}\": {} has no such model", *view.model,
                          fmt::join(paths, ", "));
  }
  return report;
}

std::string RenderReport(const report::ReportT& report,
                         const ViewOptions& view) {
  if (view.format == "json") return analysis::RenderJson(report);
  if (view.format == "csv") return analysis::RenderCsv(report);
  if (view.format == "model-explorer") return analysis::RenderOverlay(report);
  const auto document = MakeDocument(view);
  analysis::ShowReport(report, *document);
  return document->Finish();
}

void PrintReport(const report::ReportT& report, const ViewOptions& view) {
  Print(RenderReport(report, view));
}

}  // namespace opscope::cli
