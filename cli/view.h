// What the commands that show reports share. Functions throw analysis::Error.

#ifndef OPSCOPE_CLI_VIEW_H_
#define OPSCOPE_CLI_VIEW_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "opscope/analysis/render/document.h"
#include "opscope/report/schema.h"

namespace opscope::cli {

struct ViewOptions {
  std::string format = "text";
  size_t top = 10;
  // The name of the only model to show.
  std::optional<std::string> model;
};

// For the formats "text" and "html".
std::unique_ptr<analysis::Document> MakeDocument(const ViewOptions& view);

// Removes the models that `view` does not ask for. False if that leaves none.
bool SelectModels(const ViewOptions& view, report::ReportT& report);

// The reports in a file or folder, merged, with the models that `view` asks
// for.
report::ReportT LoadSelected(const std::vector<std::string>& paths,
                             const ViewOptions& view);

// To standard output.
std::string RenderReport(const report::ReportT& report,
                         const ViewOptions& view);
void PrintReport(const report::ReportT& report, const ViewOptions& view);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_VIEW_H_
