#include "opscope/analysis/trace/pipeline_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "opscope/analysis/findings/findings.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"
#include "opscope/analysis/trace/frames.h"

namespace opscope::analysis {
namespace {

using report::Percentile;
using report::PipelineT;
using report::StageT;
using report::TallyOf;

constexpr double kNotableShare = 0.5;
constexpr double kNotableNs = 1e6;
constexpr double kWastedShare = 0.1;

std::optional<double> Divide(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

std::optional<double> MeanOf(const std::unique_ptr<report::SeriesT>& series) {
  return series ? Divide(series->total, series->count) : std::nullopt;
}

// Per delivered frame whose whole way is among the kept events.
struct CriticalPath {
  struct Step {
    std::string stage;
    uint64_t frames = 0;
    double wait_ns = 0;
    double run_ns = 0;
  };

  uint64_t frames = 0;
  double ns = 0;
  std::vector<Step> steps;
};

CriticalPath CriticalPathOf(const PipelineT& pipeline) {
  CriticalPath path;
  for (const auto& capture : pipeline.captures) {
    for (const Frame& frame : FramesOf(Replay(*capture))) {
      if (!frame.is_whole) continue;
      ++path.frames;
      std::set<std::string> stages;
      for (const PathStep& step : frame.critical_path) {
        auto sum =
            std::find_if(path.steps.begin(), path.steps.end(),
                         [&](const auto& s) { return s.stage == step.stage; });
        if (sum == path.steps.end()) sum = path.steps.insert(sum, {step.stage});
        sum->frames += stages.insert(step.stage).second ? 1 : 0;
        sum->wait_ns += static_cast<double>(step.wait_ns);
        sum->run_ns += static_cast<double>(step.run_ns);
      }
    }
  }
  for (CriticalPath::Step& step : path.steps) {
    step.wait_ns /= static_cast<double>(path.frames);
    step.run_ns /= static_cast<double>(path.frames);
    path.ns += step.wait_ns + step.run_ns;
  }
  return path;
}

struct Totals {
  // With its tasks.
  uint64_t run_ns = 0;
  uint64_t dropped = 0;
  uint64_t wasted_ns = 0;
};

Totals TotalsOf(const StageT& stage) {
  Totals totals = {TallyOf(stage.run.get()).total() +
                   TallyOf(stage.tasks.get()).total()};
  for (const auto& drop : stage.drops) {
    totals.dropped += drop->count;
    totals.wasted_ns += drop->wasted_ns;
  }
  return totals;
}

Totals TotalsOf(const PipelineT& pipeline) {
  Totals all;
  for (const auto& stage : pipeline.stages) {
    const Totals one = TotalsOf(*stage);
    all = {all.run_ns + one.run_ns, all.dropped + one.dropped,
           all.wasted_ns + one.wasted_ns};
  }
  return all;
}

std::optional<Finding> FindQueueing(const CriticalPath& path) {
  constexpr double kLeastNamedShare = 0.1;
  std::vector<CriticalPath::Step> steps = path.steps;
  std::stable_sort(
      steps.begin(), steps.end(),
      [](const auto& a, const auto& b) { return a.wait_ns > b.wait_ns; });
  double wait_ns = 0;
  for (const CriticalPath::Step& step : steps) wait_ns += step.wait_ns;
  if (wait_ns < std::max(kNotableNs, kNotableShare * path.ns))
    return std::nullopt;
  std::vector<std::string> longest;
  for (const CriticalPath::Step& step : steps) {
    if (longest.empty() || step.wait_ns >= kLeastNamedShare * wait_ns)
      longest.push_back(
          fmt::format("{} for {}", FormatDuration(step.wait_ns), step.stage));
  }
  return Finding{
      "queueing",
      fmt::format("Frames spend {} of their way waiting: {}.",
                  FormatShare(wait_ns / path.ns), fmt::join(longest, ", ")),
      wait_ns / path.ns};
}

std::vector<Finding> FindingsOf(const PipelineT& pipeline,
                                const CriticalPath& path) {
  std::vector<Finding> findings;
  if (std::optional<Finding> queueing = FindQueueing(path))
    findings.push_back(*std::move(queueing));
  for (const auto& stage : pipeline.stages) {
    const std::optional<double> run_ns = MeanOf(stage->run);
    if (stage->inferences == 0 || !run_ns) continue;
    const double inference_ns = *Divide(stage->inference_ns, stage->run->count);
    if (*run_ns - inference_ns < std::max(kNotableNs, kNotableShare * *run_ns))
      continue;
    findings.push_back({"wrapper",
                        fmt::format("{} takes {} per frame, and its inferences "
                                    "only {}. The rest is the app's own.",
                                    stage->name, FormatDuration(run_ns),
                                    FormatDuration(inference_ns)),
                        1 - inference_ns / *run_ns});
  }
  const Totals totals = TotalsOf(pipeline);
  if (const auto share = Divide(totals.wasted_ns, totals.run_ns);
      share >= kWastedShare &&
      static_cast<double>(totals.wasted_ns) >= kNotableNs) {
    findings.push_back(
        {"wasted_work",
         fmt::format(
             "{} of all work, {}, went to frames that were then dropped.",
             FormatShare(share), FormatDuration(totals.wasted_ns)),
         share});
  }
  return findings;
}

std::optional<double> FrequencyOf(const PipelineT& pipeline,
                                  const report::SeriesT* series) {
  return Divide(1e9 * static_cast<double>(TallyOf(series).count()),
                pipeline.active_ns);
}

Cell Median(const std::unique_ptr<report::SeriesT>& series,
            double fraction = 0.5) {
  return series ? DurationCell(Percentile(series.get(), fraction)) : "";
}

Cell IfAny(uint64_t count, Cell cell) {
  return count > 0 ? std::move(cell) : "";
}

Row StageRow(const PipelineT& pipeline, const StageT& stage, uint64_t all_ns) {
  const Totals totals = TotalsOf(stage);
  const uint64_t calls = TallyOf(stage.run.get()).count();
  const std::optional<double> hertz = FrequencyOf(pipeline, stage.run.get());
  return {
      stage.name,
      CountCell(calls),
      hertz ? Cell(fmt::format("{:.1f}", *hertz), hertz) : kUnknown,
      ShareCell(Divide(totals.run_ns, all_ns)),
      Median(stage.run),
      Median(stage.run, 0.99),
      Median(stage.input),
      Median(stage.output),
      Median(stage.output, 0.99),
      IfAny(stage.inferences, DurationCell(Divide(stage.inference_ns, calls))),
      Median(stage.tasks),
      IfAny(stage.throttles + stage.throttled_ns,
            DurationCell(stage.throttled_ns)),
      Median(stage.open),
      Median(stage.close)};
}

Json SeriesJson(const std::unique_ptr<report::SeriesT>& series) {
  if (series == nullptr) return {};
  Json json = {{"count", series->count}, {"total_ns", series->total}};
  AddPercentiles(series.get(), json);
  return json;
}

Json StageJson(const PipelineT& pipeline, const StageT& stage) {
  const double run_ns = MeanOf(stage.run).value_or(0);
  return {
      {"name", stage.name},
      {"run", SeriesJson(stage.run)},
      {"input_latency", SeriesJson(stage.input)},
      {"output_latency", SeriesJson(stage.output)},
      {"tasks", SeriesJson(stage.tasks)},
      {"open_ns", Rounded(MeanOf(stage.open))},
      {"close_ns", Rounded(MeanOf(stage.close))},
      {"frequency_hz", OrNull(FrequencyOf(pipeline, stage.run.get()))},
      {"rate_hz", OrNull(Divide(1e9, run_ns))},
      {"fps", OrNull(Divide(1e9, run_ns + MeanOf(stage.input).value_or(0)))},
      {"inferences", stage.inferences},
      {"inference_ns", stage.inference_ns},
      {"throttles", stage.throttles},
      {"throttled_ns", stage.throttled_ns},
      {"drops", ArrayOf(stage.drops, [](const auto& drop) {
         return Json{{"reason", drop->reason},
                     {"count", drop->count},
                     {"skipped", drop->skipped},
                     {"wasted_ns", drop->wasted_ns}};
       })}};
}

}  // namespace

void ShowPipeline(const report::ReportT& report, const PipelineT& pipeline,
                  Document& document) {
  const CriticalPath path = CriticalPathOf(pipeline);
  const Totals totals = TotalsOf(pipeline);
  document.Title(pipeline.name, "A pipeline on " + DescribeDevices(report));
  document.Findings(TextsOf(FindingsOf(pipeline, path)));
  const auto& frames = pipeline.end_to_end;
  if (frames != nullptr) {
    document.Section(
        fmt::format("From end to end: {} delivered, {} dropped",
                    FormatCount(frames->count, "frame"), totals.dropped),
        {{">p50", ">p90", ">p99", ">min", ">max"},
         {{Median(frames), Median(frames, 0.9), Median(frames, 0.99),
           Median(frames, 0), Median(frames, 1)}}});
  }
  document.TopSection(
      "Stages",
      {"stage", ">calls", ">per s", ">share", ">run p50", ">run p99",
       ">input p50", ">output p50", ">output p99", ">inference", ">task p50",
       ">throttled", ">open", ">close"},
      pipeline.stages, [&](const auto& stage) {
        return StageRow(pipeline, *stage, totals.run_ns);
      });
  document.TopSection(
      fmt::format("Critical path (mean of the {} among the kept events)",
                  FormatCount(path.frames, "delivered frame")),
      {"stage", ">frames", ">wait", ">run", ">share"}, path.steps,
      [&](const CriticalPath::Step& step) {
        return Row{step.stage, CountCell(step.frames),
                   DurationCell(step.wait_ns), DurationCell(step.run_ns),
                   ShareCell(Divide(step.wait_ns + step.run_ns, path.ns))};
      });
  document.TopSection(
      "Streams",
      {"stream", ">emitted", ">consumed", ">wait p50", ">wait p99", ">age p50",
       ">deepest", ""},
      pipeline.streams, [](const auto& stream) {
        return Row{stream->name,
                   CountCell(stream->emitted),
                   CountCell(stream->consumed),
                   Median(stream->latency),
                   Median(stream->latency, 0.99),
                   Median(stream->age),
                   IfAny(stream->max_depth, CountCell(stream->max_depth)),
                   stream->is_back_edge ? "back edge" : ""};
      });
  std::vector<Row> drops;
  for (const auto& stage : pipeline.stages) {
    for (const auto& drop : stage->drops) {
      drops.push_back(
          {stage->name, CountCell(drop->count), DurationCell(drop->wasted_ns),
           IfAny(drop->skipped, CountCell(drop->skipped)), drop->reason});
    }
  }
  document.TopSection(
      "Drops", {"stage", ">frames", ">wasted", ">only skipped", "reason"},
      drops, [](const Row& row) { return row; });
  std::vector<std::string> notes;
  if (pipeline.stages.empty() && !pipeline.captures.empty()) {
    notes.emplace_back(
        "Trace files hold events, and no statistics: see `opscope trace`.");
  }
  for (const auto& loss : pipeline.losses) {
    notes.push_back(fmt::format(
        "Lost {}: {}.", FormatCount(loss->count, "event"), loss->reason));
  }
  document.Notes(notes);
}

Json PipelineJson(const PipelineT& pipeline) {
  const CriticalPath path = CriticalPathOf(pipeline);
  Json losses = Json::object();
  for (const auto& loss : pipeline.losses)
    losses[ValidUtf8(loss->reason)] = loss->count;
  return {
      {"name", pipeline.name},
      {"findings", ArrayOf(FindingsOf(pipeline, path), FindingJson)},
      {"end_to_end", SeriesJson(pipeline.end_to_end)},
      {"active_ns", pipeline.active_ns},
      {"stages",
       ArrayOf(pipeline.stages,
               [&](const auto& stage) { return StageJson(pipeline, *stage); })},
      {"streams", ArrayOf(pipeline.streams,
                          [](const auto& stream) {
                            return Json{
                                {"name", stream->name},
                                {"back_edge", stream->is_back_edge},
                                {"emitted", stream->emitted},
                                {"consumed", stream->consumed},
                                {"max_depth", stream->max_depth},
                                {"latency", SeriesJson(stream->latency)},
                                {"age", SeriesJson(stream->age)}};
                          })},
      {"critical_path", ArrayOf(path.steps,
                                [](const CriticalPath::Step& step) {
                                  return Json{
                                      {"stage", step.stage},
                                      {"frames", step.frames},
                                      {"mean_wait_ns", Rounded(step.wait_ns)},
                                      {"mean_run_ns", Rounded(step.run_ns)}};
                                })},
      {"losses", losses}};
}

}  // namespace opscope::analysis
