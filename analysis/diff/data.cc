#include "opscope/analysis/diff/data.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>
#include <vector>

#include "opscope/analysis/diff/figures.h"
#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/table.h"
#include "opscope/analysis/render/workload_json.h"

namespace opscope::analysis {
namespace {

Json SideJson(const ModelSummary& summary, size_t runs) {
  return {{"name", summary.model->name},
          {"model_version", OrNull(summary.model->version)},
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
      {"name",
       node != nullptr && !change.is_group ? Json(node->name()) : Json()},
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

Json ChangeJson(const Change& change) {
  return {{"kind", change.kind}, {"text", change.text}};
}

Json FiguresJson(const std::vector<Figure>& figures, const std::string& unit) {
  Json json = Json::object();
  for (const Figure& figure : figures) {
    json[ValidUtf8(figure.name)] = {
        {"baseline_" + unit, Rounded(figure.baseline)},
        {"candidate_" + unit, Rounded(figure.candidate)},
        {"change_" + unit, Rounded(figure.change())}};
  }
  return json;
}

Json WorkloadDiffJson(const WorkloadDiff& diff) {
  Json latency = FiguresJson(LatenciesOf(diff), "ns");
  latency["typical_ratio"] = OrNull(diff.ratio());
  latency["machine_ratio"] = OrNull(diff.blame.machine_ratio);
  Json breakdown;
  for (const auto& [name, ns] : PartsOf(diff))
    breakdown[name + std::string("_ns")] = Rounded(ns);
  const auto side = [](const ModelSummary& summary) {
    return Json{
        {"input_shapes",
         summary.plans.empty() ? Json() : InputShapesJson(*summary.plans[0])},
        {"inferences", summary.inferences}};
  };
  return {
      {"label", OrNull(diff.label)},
      {"signature", OrNull(diff.signature)},
      {"verdict", NameOf(diff.verdict)},
      {"reasons", diff.reasons},
      {"baseline", side(diff.baseline)},
      {"candidate", side(diff.candidate)},
      {"changes", ArrayOf(diff.changes, ChangeJson)},
      {"latency", latency},
      {"breakdown", breakdown},
      {"operators", ArrayOf(diff.blame.operators,
                            [&](const OperatorChange& change) {
                              return OperatorJson(
                                  change, diff.blame.machine_ratio.has_value());
                            })},
      {"modules", ArrayOf(diff.blame.modules, [](const Modules::Total& module) {
         return Json{{"path", module.path}, {"excess_ns", Rounded(module.ns)}};
       })}};
}

class DiffCsvWriter {
 public:
  explicit DiffCsvWriter(const ModelDiff& diff) : diff_(diff) {}

  std::string Write() && {
    for (const WorkloadDiff& each : diff_.workloads) AddWorkload(each);
    for (const Figure& figure : SetUpOf(diff_.models))
      AddFigure("set_up", figure, nullptr);
    for (const Figure& figure : MemoryOf(diff_.models)) {
      std::vector<CsvCell> cells(kOwnColumns);
      cells[0] = "memory";
      cells[1] = figure.name;
      Add(cells, nullptr, figure);
    }
    return std::move(csv_);
  }

 private:
  // From `kind` to `candidate_lane`.
  static constexpr size_t kOwnColumns = 13;

  static CsvCell Whole(std::optional<double> number) {
    return number ? CsvCell(std::llround(*number)) : CsvCell();
  }

  void Add(std::vector<CsvCell> cells, const WorkloadDiff* workload,
           const Figure& bytes = {}) {
    cells.resize(kOwnColumns);
    cells.insert(cells.begin(),
                 {diff_.models.candidate->model->name, NameOf(diff_.verdict)});
    cells.insert(cells.end(),
                 {workload != nullptr ? workload->label : "",
                  workload != nullptr ? NameOf(workload->verdict) : "",
                  Whole(bytes.baseline), Whole(bytes.candidate)});
    csv_ += CsvRow(cells);
  }

  void AddFigure(const char* kind, const Figure& figure,
                 const WorkloadDiff* workload) {
    Add({kind, figure.name, "", "", Whole(figure.baseline),
         Whole(figure.candidate), Whole(figure.change())},
        workload);
  }

  void AddWorkload(const WorkloadDiff& diff) {
    const auto nodes = [](const OperatorChange::Side& side) {
      return fmt::format("{}", fmt::join(IndexesOf(side), " "));
    };
    for (const Figure& figure : LatenciesOf(diff))
      AddFigure("latency", figure, &diff);
    for (const auto& [name, ns] : PartsOf(diff))
      Add({"part", name, "", "", "", "", Whole(ns)}, &diff);
    for (const OperatorChange& change : diff.blame.operators) {
      const NodeSummary* node = change.node();
      Add({"operator", change.title,
           node != nullptr && !change.is_group ? node->name() : "",
           NameOf(change.status), Whole(change.baseline.ns),
           Whole(change.candidate.ns), Whole(change.change_ns()),
           diff.blame.machine_ratio && change.change_ns()
               ? Whole(change.excess_ns)
               : "",
           node != nullptr ? CsvCell(node->subgraph) : "",
           nodes(change.baseline), nodes(change.candidate),
           change.baseline.lane, change.candidate.lane},
          &diff);
    }
    for (const Modules::Total& module : diff.blame.modules)
      Add({"module", "", module.path, "", "", "", "", Whole(module.ns)}, &diff);
  }

  const ModelDiff& diff_;
  std::string csv_;
};

}  // namespace

Json DiffJson(const ModelDiff& diff) {
  const auto side = [](const RunSet& runs, const ModelSummary& summary) {
    return SideJson(summary, runs.RunsOf(*summary.model).size());
  };
  Json json = {{"verdict", NameOf(diff.verdict)},
               {"reasons", diff.reasons},
               {"baseline", side(diff.baseline, *diff.models.baseline)},
               {"candidate", side(diff.candidate, *diff.models.candidate)},
               {"changes", ArrayOf(diff.changes, ChangeJson)},
               {"latency", nullptr},
               {"operators", Json::array()},
               {"workloads", Json::array()},
               {"set_up", FiguresJson(SetUpOf(diff.models), "ns")},
               {"memory", FiguresJson(MemoryOf(diff.models), "bytes")}};
  const WorkloadDiff* deciding = diff.Deciding();
  for (const WorkloadDiff& each : diff.workloads) {
    const Json workload = WorkloadDiffJson(each);
    json["workloads"].push_back(workload);
    if (&each != deciding) continue;
    for (const char* key : {"latency", "operators"}) json[key] = workload[key];
  }
  return json;
}

std::string DiffCsv(const ModelDiff& diff, bool with_header) {
  constexpr char kHeader[] =
      "model,verdict,kind,type,name,status,baseline_ns,candidate_ns,change_ns,"
      "excess_ns,subgraph,baseline_nodes,candidate_nodes,baseline_lane,"
      "candidate_lane,workload,workload_verdict,baseline_bytes,candidate_"
      "bytes\n";
  return (with_header ? kHeader : "") + DiffCsvWriter(diff).Write();
}

}  // namespace opscope::analysis
