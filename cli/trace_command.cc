#include <fmt/core.h>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/load.h"
#include "opscope/analysis/render/render.h"
#include "opscope/analysis/trace/perfetto.h"
#include "opscope/analysis/trace/views.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/files.h"
#include "opscope/cli/output.h"
#include "opscope/cli/range.h"

namespace opscope::cli {
namespace {

using analysis::Error;
using analysis::Json;

std::string RenderLists(const report::ReportT& report,
                        const TraceOptions& options) {
  analysis::Window window;
  if (options.time) {
    const analysis::Range range =
        ParseRange(*options.time, Quantity::kDuration, "--time");
    window = {range.low, range.high};
  }
  const auto view = options.list == "log"     ? analysis::LogView
                    : options.list == "trace" ? analysis::TraceView
                                              : analysis::FramesView;
  const auto document = MakeDocument(options.view);
  Json captures = Json::array();
  std::string csv;
  for (const auto& pipeline : report.pipelines) {
    for (const auto& capture : pipeline->captures) {
      const analysis::Replay replay(*capture);
      const analysis::Listing listing = view(replay, window);
      if (options.view.format == "json") {
        captures.push_back({{"pipeline", pipeline->name},
                            {"base_ns", replay.base_ns},
                            {"first_frame", replay.base_frame},
                            {"frame_after", analysis::OrNull(FrameAfter(
                                                replay, window.end_ns))},
                            {"rows", JsonOf(listing)}});
      } else if (options.view.format == "csv") {
        csv += CsvOf(listing, "pipeline", pipeline->name,
                     /*with_header=*/csv.empty());
      } else {
        document->Title(
            pipeline->name,
            fmt::format("{} rows; times count from the first kept event",
                        listing.rows.size()));
        document->Section(options.list, TableOf(listing));
      }
    }
  }
  if (options.view.format == "json") {
    return analysis::Dump({{"schema_version", analysis::kJsonSchemaVersion},
                           {"captures", captures}});
  }
  return options.view.format == "csv" ? csv : document->Finish();
}

}  // namespace

int RunTrace(const TraceOptions& options) {
  if (options.output.empty() && options.list.empty())
    throw Error("give -o FILE.pftrace, or --list");
  if (!options.output.empty()) CheckOutput(options.output, OutputKind::kTrace);
  const report::ReportT report = analysis::LoadMerged(options.paths);
  if (!options.list.empty()) {
    if (report.pipelines.empty())
      throw Error("--list is for a pipeline's report, and there is none");
    Print(RenderLists(report, options));
  }
  if (options.output.empty()) return 0;
  WriteFile(options.output, analysis::RenderPerfetto(report));
  Say(fmt::format("wrote {}; open it in Perfetto", options.output));
  return 0;
}

}  // namespace opscope::cli
