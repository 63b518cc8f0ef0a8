#include "opscope/analysis/diff/view.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "opscope/analysis/findings/findings.h"
#include "opscope/analysis/memory/view.h"
#include "opscope/analysis/render/charts.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/table.h"
#include "opscope/report/series.h"

namespace opscope::analysis {
namespace {

struct Figure {
  const char* name;
  std::optional<uint64_t> baseline;
  std::optional<uint64_t> candidate;

  std::optional<double> change() const {
    if (!baseline || !candidate) return std::nullopt;
    return static_cast<double>(*candidate) - static_cast<double>(*baseline);
  }
};

std::array<Figure, 4> LatenciesOf(const ModelPair& models) {
  const auto figure = [&](const char* name, auto series, double fraction) {
    return Figure{
        name, report::Percentile((models.baseline->*series).get(), fraction),
        report::Percentile((models.candidate->*series).get(), fraction)};
  };
  return {figure("p50", &ModelSummary::latency, 0.5),
          figure("p90", &ModelSummary::latency, 0.9),
          figure("p99", &ModelSummary::latency, 0.99),
          figure("first", &ModelSummary::first, 0.5)};
}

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
  const auto time = [](const OperatorChange::Side& side) {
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
          change.node() != nullptr ? change.node()->name() : ""};
}

std::string Culprit(const OperatorChange& change) {
  return fmt::format(
      "Most to blame: {}, from {} to {}.",
      change.node() != nullptr && change.title[0] != '('
          ? DescribeNode(*change.node())
          : change.title,
      change.baseline.ns ? FormatDuration(change.baseline.ns) : "nothing",
      change.candidate.ns ? FormatDuration(change.candidate.ns) : "nothing");
}

Json SideJson(const ModelSummary& summary, size_t runs) {
  return {{"name", summary.model->name},
          {"fingerprint",
           summary.model->fingerprint == 0
               ? Json()
               : Json(FormatFingerprint(summary.model->fingerprint))},
          {"runtime_version", OrNull(summary.runtime_version)},
          {"runs", runs},
          {"inferences", summary.inferences},
          {"failed", summary.failed},
          {"arena_bytes", OrNull(summary.arena_bytes)}};
}

std::vector<int32_t> IndexesOf(const OperatorChange::Side& side) {
  std::vector<int32_t> indexes;
  indexes.reserve(side.nodes.size());
  for (const NodeSummary* node : side.nodes) indexes.push_back(node->index);
  return indexes;
}

Json OperatorJson(const OperatorChange& change, bool has_machine) {
  const NodeSummary* node = change.node();
  const auto side = [](const OperatorChange::Side& side) {
    if (side.nodes.empty() && !side.ns) return Json();
    return Json{{"nodes", IndexesOf(side)},
                {"lane", OrNull(side.lane)},
                {"ns", Rounded(side.ns)}};
  };
  return {
      {"type", change.title},
      {"name", node != nullptr ? Json(node->name()) : Json()},
      {"subgraph", node != nullptr ? Json(node->subgraph) : Json()},
      {"status", NameOf(change.status)},
      {"ambiguous", change.ambiguous},
      {"suspect", change.suspect},
      {"baseline", side(change.baseline)},
      {"candidate", side(change.candidate)},
      {"change_ns", Rounded(change.change_ns())},
      {"excess_ns",
       has_machine && change.change_ns() ? Rounded(change.excess_ns) : Json()}};
}

}  // namespace

std::string TitleOf(const ModelPair& models) {
  const std::string& name = models.candidate->model->name;
  if (models.baseline == nullptr || models.baseline->model->name == name)
    return name;
  return fmt::format("{} against {}", name, models.baseline->model->name);
}

void ShowDiff(const ModelDiff& diff, Document& document) {
  const ModelSummary& from = *diff.models.baseline;
  const ModelSummary& to = *diff.models.candidate;
  const Blame& blame = diff.blame;
  document.Title(
      fmt::format("{}: {}", TitleOf(diff.models), NameOf(diff.verdict)),
      fmt::format("baseline: {} in {}; candidate: {} in {}",
                  FormatCount(from.inferences, "inference"),
                  FormatCount(diff.baseline_runs.size(), "run"),
                  FormatCount(to.inferences, "inference"),
                  FormatCount(diff.candidate_runs.size(), "run")));
  std::vector<std::string> findings = diff.reasons;
  if (diff.verdict == Verdict::kRegression && !blame.operators.empty() &&
      blame.operators[0].excess_ns > 0) {
    findings.push_back(Culprit(blame.operators[0]));
  }
  document.Findings(findings);
  std::vector<std::string> changes;
  changes.reserve(diff.changes.size());
  for (const Change& change : diff.changes) changes.push_back(change.text);
  document.Items("What changed", changes);

  Table latency = {{"", ">baseline", ">candidate", ">change", ">relative"}, {}};
  for (const Figure& figure : LatenciesOf(diff.models)) {
    latency.rows.push_back({figure.name, DurationCell(figure.baseline),
                            DurationCell(figure.candidate),
                            Signed(DurationCell(figure.change())),
                            RelativeCell(figure.change(), figure.baseline)});
  }
  document.Section("Latency", latency);
  const std::vector<Side> sides = {{"baseline", &from}, {"candidate", &to}};
  document.Figure("Latency distribution", LatencyChart(sides));
  document.Figure("Placement along the graph", PlacementChart(sides));
  document.TopSection(
      "Operators (typical time per inference, most to blame first)",
      {">change", ">relative", ">excess", ">baseline", ">candidate", "status",
       "on", "operator", "node", "output"},
      blame.operators, [&](const OperatorChange& change) {
        return RowOf(change, blame.machine_ratio.has_value());
      });
  if (blame.machine_ratio) {
    document.Notes(
        {fmt::format("Unchanged operators took {:.2f} times as long, which is "
                     "put down to the machine. "
                     "The excess is the change without that.",
                     *blame.machine_ratio)});
  }
  if (!document.is_page()) return;
  document.Items("Findings in the baseline", TextsOf(Analysis(from).findings));
  document.Items("Findings in the candidate", TextsOf(Analysis(to).findings));
  ShowMemoryOverview(to, document, &from);
}

Json DiffJson(const ModelDiff& diff) {
  Json latency = {{"typical_ratio", OrNull(diff.latency_ratio)},
                  {"machine_ratio", OrNull(diff.blame.machine_ratio)}};
  for (const Figure& figure : LatenciesOf(diff.models)) {
    latency[figure.name] = {{"baseline_ns", OrNull(figure.baseline)},
                            {"candidate_ns", OrNull(figure.candidate)},
                            {"change_ns", Rounded(figure.change())}};
  }
  return {
      {"verdict", NameOf(diff.verdict)},
      {"reasons", diff.reasons},
      {"baseline", SideJson(*diff.models.baseline, diff.baseline_runs.size())},
      {"candidate",
       SideJson(*diff.models.candidate, diff.candidate_runs.size())},
      {"changes", ArrayOf(diff.changes,
                          [](const Change& change) {
                            return Json{{"kind", change.kind},
                                        {"text", change.text}};
                          })},
      {"latency", latency},
      {"operators",
       ArrayOf(diff.blame.operators, [&](const OperatorChange& change) {
         return OperatorJson(change, diff.blame.machine_ratio.has_value());
       })}};
}

std::string DiffCsv(const ModelDiff& diff, bool with_header) {
  std::string csv = with_header
                        ? "model,verdict,kind,type,name,status,baseline_ns,"
                          "candidate_ns,change_ns,excess_ns,"
                          "subgraph,baseline_nodes,candidate_nodes,baseline_"
                          "lane,candidate_lane\n"
                        : "";
  const auto whole = [](std::optional<double> ns) {
    return ns ? CsvCell(std::llround(*ns)) : CsvCell();
  };
  const auto nodes = [](const OperatorChange::Side& side) {
    return fmt::format("{}", fmt::join(IndexesOf(side), " "));
  };
  const std::string& model = diff.models.candidate->model->name;
  for (const Figure& figure : LatenciesOf(diff.models)) {
    csv += CsvRow({model, NameOf(diff.verdict), "latency", figure.name, "", "",
                   figure.baseline, figure.candidate, whole(figure.change()),
                   "", "", "", "", "", ""});
  }
  for (const OperatorChange& change : diff.blame.operators) {
    const NodeSummary* node = change.node();
    csv += CsvRow({model, NameOf(diff.verdict), "operator", change.title,
                   node != nullptr ? node->name() : "", NameOf(change.status),
                   whole(change.baseline.ns), whole(change.candidate.ns),
                   whole(change.change_ns()),
                   diff.blame.machine_ratio && change.change_ns()
                       ? whole(change.excess_ns)
                       : "",
                   node != nullptr ? CsvCell(node->subgraph) : "",
                   nodes(change.baseline), nodes(change.candidate),
                   change.baseline.lane, change.candidate.lane});
  }
  return csv;
}

}  // namespace opscope::analysis
