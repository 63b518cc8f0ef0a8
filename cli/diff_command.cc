#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "opscope/analysis/diff/data.h"
#include "opscope/analysis/diff/view.h"
#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/load.h"
#include "opscope/analysis/render/render.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/files.h"

namespace opscope::cli {
namespace {

using analysis::Error;
using analysis::ModelDiff;
using analysis::Verdict;

std::optional<double> ShareOf(const std::optional<double>& percent,
                              const char* option) {
  if (!percent) return std::nullopt;
  if (!std::isfinite(*percent) || *percent < 0)
    throw Error("{}: give a percentage of 0 or more", option);
  return *percent / 100;
}

analysis::RunSet LoadRuns(const std::string& path, const ViewOptions& view) {
  analysis::RunSet runs(path);
  analysis::ForEachReport({path}, [&](report::ReportT& report) {
    if (SelectModels(view, report)) runs.Add(report);
  });
  if (runs.merged().models.empty() && view.model) {
    throw Error("--model \"{}\": {} has no such model", *view.model, path);
  }
  return runs;
}

std::string Render(const std::deque<ModelDiff>& diffs,
                   const std::vector<std::string>& unpaired, Verdict verdict,
                   const ViewOptions& view) {
  if (view.format == "json") {
    return analysis::Dump(
        {{"schema_version", analysis::kJsonSchemaVersion},
         {"verdict", NameOf(verdict)},
         {"models", analysis::ArrayOf(diffs, analysis::DiffJson)},
         {"unpaired", unpaired}});
  }
  if (view.format == "csv") {
    std::string csv;
    for (const ModelDiff& diff : diffs)
      csv += DiffCsv(diff, /*with_header=*/csv.empty());
    return csv;
  }
  const auto document = MakeDocument(view);
  for (const ModelDiff& diff : diffs) ShowDiff(diff, *document);
  document->Items("Not compared", unpaired);
  return document->Finish();
}

}  // namespace

int RunDiff(const DiffOptions& options) {
  analysis::DiffOptions rules;
  rules.min_effect =
      ShareOf(options.min_effect, "--min-effect").value_or(rules.min_effect);
  rules.noise = ShareOf(options.noise, "--noise");
  rules.max_arena_growth =
      ShareOf(options.max_arena_growth, "--max-arena-growth");
  const analysis::RunSet baseline = LoadRuns(options.baseline, options.view);
  const analysis::RunSet candidate = LoadRuns(options.candidate, options.view);
  const auto from = analysis::Summarize(baseline.merged());
  const auto to = analysis::Summarize(candidate.merged());

  std::deque<ModelDiff> diffs;
  std::vector<std::string> unpaired;
  Verdict verdict = Verdict::kUnchanged;
  // Why there is none.
  std::string unknown;
  for (const analysis::ModelPair& pair : analysis::PairModels(from, to)) {
    if (pair.baseline != nullptr && pair.candidate != nullptr) {
      const ModelDiff& diff =
          diffs.emplace_back(baseline, candidate, pair, rules);
      verdict = std::max(verdict, diff.verdict);
      if (diff.verdict == Verdict::kUnknown)
        unknown = TitleOf(pair) + ": " + diff.reasons[0];
    } else {
      const bool is_new = pair.baseline == nullptr;
      unpaired.push_back(
          fmt::format("{} is only in the {}",
                      (is_new ? pair.candidate : pair.baseline)->model->name,
                      is_new ? "candidate" : "baseline"));
      if (is_new) continue;
      verdict = std::max(verdict, Verdict::kUnknown);
      unknown = unpaired.back();
    }
  }
  Print(Render(diffs, unpaired, verdict, options.view));
  if (verdict == Verdict::kUnknown) throw Error("no verdict. {}", unknown);
  return verdict == Verdict::kRegression ? kExitVerdict : 0;
}

}  // namespace opscope::cli
