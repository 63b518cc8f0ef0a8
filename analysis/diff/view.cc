#include "opscope/analysis/diff/view.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "opscope/analysis/diff/figures.h"
#include "opscope/analysis/findings/findings.h"
#include "opscope/analysis/memory/view.h"
#include "opscope/analysis/model/erase_if.h"
#include "opscope/analysis/render/charts.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

Cell RelativeCell(std::optional<double> change, std::optional<double> base) {
  return change && base > 0 ? Signed(ShareCell(*change / *base)) : "";
}

std::string LabelsOf(const OperatorChange::Side& side) {
  if (side.nodes.empty()) return "";
  std::string first = NodeLabel(side.nodes[0]->subgraph, side.nodes[0]->index);
  if (side.nodes.size() == 1) return first;
  return side.nodes.size() == 2
             ? fmt::format("{}+{}", first, side.nodes[1]->index)
             : fmt::format("{} and {} more", first, side.nodes.size() - 1);
}

std::string Transition(const std::string& from, const std::string& to) {
  if (from.empty() || to.empty() || from == to) return to.empty() ? from : to;
  return from + " -> " + to;
}

Row RowOf(const OperatorChange& change, bool has_machine) {
  const auto time = [](const OperatorChange::Side& side) -> Cell {
    // XNNPACK reports whole microseconds.
    if (side.ns == 0) return Cell("<1 us", 0);
    return side.ns || !side.nodes.empty() ? DurationCell(side.ns) : "";
  };
  const std::string status = change.status != OperatorChange::Status::kSame
                                 ? NameOf(change.status)
                             : change.suspect ? "out of line"
                                              : "";
  return {Signed(DurationCell(change.change_ns())),
          RelativeCell(change.change_ns(), change.baseline.ns),
          has_machine && change.change_ns()
              ? Signed(DurationCell(change.excess_ns))
              : "",
          time(change.baseline),
          time(change.candidate),
          status + (change.ambiguous ? " (ambiguous)" : ""),
          Transition(change.baseline.lane, change.candidate.lane),
          change.title,
          Transition(LabelsOf(change.baseline), LabelsOf(change.candidate)),
          change.node() != nullptr && !change.is_group ? change.node()->name()
                                                       : ""};
}

void ShowFigures(const std::string& title, const std::vector<Figure>& figures,
                 Cell (*cell)(std::optional<double>), Document& document) {
  Table table = {{"", ">baseline", ">candidate", ">change", ">relative"}, {}};
  for (const Figure& figure : figures) {
    table.rows.push_back({figure.name, cell(figure.baseline),
                          cell(figure.candidate), Signed(cell(figure.change())),
                          RelativeCell(figure.change(), figure.baseline)});
  }
  document.Section(title, table);
}

void ShowVerdicts(const ModelDiff& diff, Document& document) {
  if (diff.workloads.empty() || diff.workloads[0].label.empty()) return;
  std::vector<const WorkloadDiff*> worst_first;
  worst_first.reserve(diff.workloads.size());
  for (const WorkloadDiff& each : diff.workloads) worst_first.push_back(&each);
  std::stable_sort(
      worst_first.begin(), worst_first.end(), [](const auto* a, const auto* b) {
        return std::pair(a->verdict != Verdict::kUnknown, a->verdict) >
               std::pair(b->verdict != Verdict::kUnknown, b->verdict);
      });
  document.TopSection(
      "Workloads (typical latency)",
      {"verdict", ">baseline", ">candidate", ">relative", "workload"},
      worst_first, [](const WorkloadDiff* each) {
        const Figure typical = LatenciesOf(*each)[0];
        return Row{NameOf(each->verdict), DurationCell(typical.baseline),
                   DurationCell(typical.candidate),
                   RelativeCell(typical.change(), typical.baseline),
                   each->label};
      });
}

void ShowWorkloadDiff(const WorkloadDiff& diff, Document& document) {
  const std::string prefix = diff.label.empty() ? "" : diff.label + ": ";
  const Blame& blame = diff.blame;
  // The median would be a second figure for the change, and the first inference
  // is part of set-up.
  std::vector<Figure> latencies = LatenciesOf(diff);
  EraseIf(latencies, [](const Figure& each) {
    return each.name == "p50" || each.name == "first";
  });
  ShowFigures(prefix + "Latency", latencies, DurationCell, document);
  const std::vector<Side> sides = {{"baseline", &diff.baseline},
                                   {"candidate", &diff.candidate}};
  document.Figure(prefix + "Latency distribution", LatencyChart(sides));
  document.Figure(prefix + "Placement along the graph", PlacementChart(sides));

  constexpr const char* kMeanings[] = {
      "nodes that run somewhere else", "nodes that came, went or changed",
      "the same nodes, in the same place",
      "the machine's speed, stalls, and time outside nodes"};
  Table parts = {{">change", "part", ""}, {}};
  for (const auto& [name, ns] : PartsOf(diff))
    parts.rows.push_back(
        {Signed(DurationCell(ns)), name, kMeanings[parts.rows.size()]});
  document.Section(prefix + "What the change is made of", parts);
  document.TopSection(
      prefix +
          "Operators (typical time per inference, by their part in the change)",
      {">change", ">relative", ">excess", ">baseline", ">candidate", "status",
       "on", "operator", "node", "output"},
      blame.operators, [&](const OperatorChange& change) {
        return RowOf(change, blame.machine_ratio.has_value());
      });
  document.TopSection(prefix + "Change by module", {">excess", "module"},
                      blame.modules, [](const Modules::Total& module) {
                        return Row{Signed(DurationCell(module.ns)),
                                   module.path};
                      });
  if (!blame.machine_ratio) return;
  document.Notes({fmt::format(
      "{}Unchanged operators took {:.2f} times as long, which is put down to "
      "the machine. The excess is the change without that.",
      prefix, *blame.machine_ratio)});
}

std::string DescribeSide(const char* role, const RunSet& runs,
                         const ModelSummary& summary) {
  const report::ModelT& model = *summary.model;
  return fmt::format("{}: {}{}{}, {} in {}", role, model.name,
                     model.version.empty() ? "" : " version " + model.version,
                     runs.source().empty() ? "" : " from " + runs.source(),
                     FormatCount(summary.inferences, "inference"),
                     FormatCount(runs.RunsOf(model).size(), "run"));
}

}  // namespace

std::string TitleOf(const ModelPair& models) {
  const std::string& name = models.candidate->model->name;
  return models.baseline == nullptr
             ? name
             : Transition(models.baseline->model->name, name);
}

void ShowDiff(const ModelDiff& diff, Document& document) {
  const ModelSummary& from = *diff.models.baseline;
  const ModelSummary& to = *diff.models.candidate;
  document.Title(
      fmt::format("{}: {}", TitleOf(diff.models), NameOf(diff.verdict)),
      DescribeSide("baseline", diff.baseline, from) + "; " +
          DescribeSide("candidate", diff.candidate, to));
  document.Findings(diff.reasons);
  std::vector<std::string> changes;
  changes.reserve(diff.changes.size());
  for (const Change& change : diff.changes) changes.push_back(change.text);
  document.Items("What changed (baseline -> candidate)", changes);
  ShowVerdicts(diff, document);
  // Text has room for those that changed.
  size_t shown = 0;
  for (const WorkloadDiff& each : diff.workloads) {
    const bool has_changed = each.verdict == Verdict::kRegression ||
                             each.verdict == Verdict::kImprovement;
    if (!each.baseline.plans.empty() &&
        (&each == diff.Deciding() ||
         ((document.is_page() || has_changed) && shown++ < document.top())))
      ShowWorkloadDiff(each, document);
  }
  ShowFigures("Set-up", SetUpOf(diff.models), DurationCell, document);
  ShowFigures("Memory", MemoryOf(diff.models), BytesCell, document);
  if (!document.is_page()) return;
  document.Items("Findings in the baseline", TextsOf(Analysis(from).findings));
  document.Items("Findings in the candidate", TextsOf(Analysis(to).findings));
  ShowMemoryOverview(to, document, &from);
}

}  // namespace opscope::analysis
