#include "opscope/analysis/render/diagnosis_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "opscope/analysis/findings/diagnosis.h"
#include "opscope/analysis/model/erase_if.h"
#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

using report::Kept;
using report::Percentile;

std::optional<int64_t> Known(int64_t number) {
  return number >= 0 ? std::optional(number) : std::nullopt;
}

std::string DescribeCircumstances(const report::TimelineT& timeline) {
  std::vector<std::string> parts;
  if (timeline.core >= 0)
    parts.push_back(fmt::format("core {}", timeline.core));
  if (timeline.cluster >= 0)
    parts.push_back(fmt::format("cluster {}", timeline.cluster));
  if (timeline.kilohertz >= 0)
    parts.push_back(fmt::format("{} MHz", timeline.kilohertz / 1000));
  if (timeline.millicelsius >= 0)
    parts.push_back(fmt::format("{} C", timeline.millicelsius / 1000));
  if (timeline.thermal > report::Thermal::Normal)
    parts.push_back(fmt::format("{} heat", NameOf(timeline.thermal)));
  for (const auto& tag : timeline.tags)
    parts.push_back(tag->key + "=" + tag->value);
  return fmt::format("{}", fmt::join(parts, ", "));
}

const char* KindName(OperatorSlice::Kind kind) {
  if (kind == OperatorSlice::Kind::kNode) return "node";
  return kind == OperatorSlice::Kind::kKernel ? "kernel" : "partition";
}

// Those of one plan and size class, on one scale.
Chart TimelineChart(const std::vector<KeptInference>& all) {
  Chart chart;
  chart.x = {
      "time since the inference's start; kernels' places are reconstructed",
      Axis::Unit::kDuration};
  chart.height = 6;
  std::vector<const KeptInference*> shown;
  for (const Kept kept : {Kept::Slowest, Kept::Typical}) {
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const KeptInference& each) {
          return each.timeline->kept == kept &&
                 (shown.empty() || (each.plan == shown[0]->plan &&
                                    each.timeline->max_elements ==
                                        shown[0]->timeline->max_elements));
        });
    if (found != all.end()) shown.push_back(&*found);
  }
  chart.y.high = static_cast<double>(shown.size());
  double top = chart.y.high;
  for (const KeptInference* kept : shown) {
    chart.bands.emplace_back(NameOf(kept->timeline->kept));
    const auto ns = static_cast<double>(kept->timeline->ns);
    chart.x.high = std::max(chart.x.high, ns);
    int levels = 2;
    for (const OperatorSlice& slice : kept->slices)
      levels = std::max(levels, slice.depth + 2);
    const double height = 0.85 / levels;
    chart.boxes.push_back(
        {0, top - 0.05 - height, ns, height, "inference", FormatDuration(ns)});
    for (const OperatorSlice& slice : kept->slices) {
      chart.boxes.push_back({static_cast<double>(slice.start_ns),
                             top - 0.05 - height * (slice.depth + 2),
                             static_cast<double>(slice.ns), height,
                             KindName(slice.kind),
                             fmt::format("{}: {} {}", FormatDuration(slice.ns),
                                         slice.title, slice.node)});
    }
    top -= 1;
  }
  return chart;
}

Json KeptJson(const KeptInference& kept) {
  const report::TimelineT& timeline = *kept.timeline;
  Json tags = Json::object();
  for (const auto& tag : timeline.tags) tags[ValidUtf8(tag->key)] = tag->value;
  return {{"kept", NameOf(timeline.kept)},
          {"start_unix_ns", timeline.start_unix_ns},
          {"ns", timeline.ns},
          {"status", timeline.status},
          {"slow", timeline.pace != report::Pace::Normal},
          {"cause", OrNull(kept.cause)},
          {"detail", OrNull(kept.detail)},
          {"typical_ns", OrNull(Known(timeline.typical_ns))},
          {"idle_ns", OrNull(Known(timeline.idle_ns))},
          {"cpu_ns", OrNull(Known(timeline.cpu_ns))},
          {"core", OrNull(Known(timeline.core))},
          {"cluster", OrNull(Known(timeline.cluster))},
          {"thermal", OrNull(NameOf(timeline.thermal))},
          {"millicelsius", OrNull(Known(timeline.millicelsius))},
          {"kilohertz", OrNull(Known(timeline.kilohertz))},
          {"tags", tags},
          {"operators", kept.slices.size()},
          {"partial", timeline.is_partial}};
}

}  // namespace

void ShowDiagnosis(const ModelSummary& summary, Document& document) {
  const std::vector<KeptInference> all = KeptInferencesOf(summary);
  if (document.is_page())
    document.Figure("The slowest inference beside a typical one",
                    TimelineChart(all));
  std::vector<const KeptInference*> notable;
  for (const KeptInference& kept : all) {
    const Kept why = kept.timeline->kept;
    if (document.is_page() || why == Kept::Failed ||
        (why == Kept::Slowest && !kept.cause.empty())) {
      notable.push_back(&kept);
    }
  }
  document.TopSection(
      document.is_page() ? "Kept inferences" : "Slow and failed inferences",
      {"kept as", ">time", ">typical", ">on CPU", ">idle before",
       "circumstances", "cause"},
      notable, [](const KeptInference* kept) {
        const report::TimelineT& timeline = *kept->timeline;
        std::string cause = kept->cause;
        std::replace(cause.begin(), cause.end(), '_', ' ');
        return Row{NameOf(timeline.kept) +
                       std::string(timeline.is_partial ? " (in part)" : ""),
                   DurationCell(timeline.ns),
                   DurationCell(Known(timeline.typical_ns)),
                   DurationCell(Known(timeline.cpu_ns)),
                   DurationCell(Known(timeline.idle_ns)),
                   DescribeCircumstances(timeline),
                   kept->detail.empty() ? cause : cause + ": " + kept->detail};
      });

  std::vector<Circumstance> circumstances = CircumstancesOf(summary.plans);
  std::map<std::string, int> values;
  for (const Circumstance& each : circumstances)
    values[each.key] += each.is_built_in ? 1 : 2;
  EraseIf(circumstances,
          [&](const Circumstance& each) { return values[each.key] < 2; });
  document.TopSection("Latency by circumstance",
                      {"tag", "value", ">inferences", ">p50", ">p90", ">p99"},
                      circumstances, [](const Circumstance& each) {
                        const report::SeriesT* latency = each.latency.get();
                        return Row{each.key,
                                   each.value,
                                   CountCell(latency->steady_count),
                                   DurationCell(Percentile(latency, 0.5)),
                                   DurationCell(Percentile(latency, 0.9)),
                                   DurationCell(Percentile(latency, 0.99))};
                      });
}

Json DiagnosisJson(const ModelSummary& summary) {
  uint64_t slow = 0;
  uint64_t suspended = 0;
  for (const report::PlanT* plan : summary.plans) {
    slow += plan->outliers ? plan->outliers->slow : 0;
    suspended += plan->outliers ? plan->outliers->suspended : 0;
  }
  return {
      {"slow", slow},
      {"suspended", suspended},
      {"kept", ArrayOf(KeptInferencesOf(summary), KeptJson)},
      {"circumstances",
       ArrayOf(CircumstancesOf(summary.plans), [](const Circumstance& each) {
         Json json = {{"key", each.key},
                      {"value", each.value},
                      {"built_in", each.is_built_in},
                      {"count", each.latency->steady_count}};
         AddPercentiles(each.latency.get(), json);
         return json;
       })}};
}

}  // namespace opscope::analysis
