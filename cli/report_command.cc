#include <fmt/format.h>

#include <set>

#include "opscope/analysis/model/erase_if.h"
#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/summary.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/files.h"
#include "opscope/cli/subgraph_names.h"

namespace opscope::cli {
namespace {

void SelectSignature(const std::string& wanted, report::ReportT& report) {
  std::set<std::string> known;
  for (const auto& model : report.models) {
    for (const auto& plan : model->plans) {
      plan->signature = std::string(analysis::SignatureOf(*model, *plan));
      if (!plan->signature.empty()) known.insert(plan->signature);
    }
    analysis::EraseIf(model->plans, [&](const auto& plan) {
      return plan->signature != wanted;
    });
  }
  if (known.count(wanted) == 0) {
    throw analysis::Error(
        "--signature \"{}\": {}", wanted,
        known.empty()
            ? "the report names no signature; give --model-file"
            : fmt::format("the report has {}", fmt::join(known, ", ")));
  }
  analysis::EraseIf(report.models,
                    [](const auto& model) { return model->plans.empty(); });
}

}  // namespace

int RunReport(const ReportOptions& options) {
  report::ReportT report = LoadSelected(options.paths, options.view);
  if (!options.model_file.empty())
    NameSubgraphs(ModelFile(options.model_file), report);
  if (options.signature) SelectSignature(*options.signature, report);
  PrintReport(report, options.view);
  if (options.view.format != "model-explorer") return 0;
  for (const auto& model : report.models) {
    if (!model->subgraphs.empty() && model->subgraphs[0]->name.empty()) {
      Say("an app's report does not name its graphs; if Model Explorer does "
          "not "
          "call the first one \"main\", give --model-file");
    }
  }
  return 0;
}

}  // namespace opscope::cli
