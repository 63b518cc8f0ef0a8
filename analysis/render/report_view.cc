#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "opscope/analysis/findings/findings.h"
#include "opscope/analysis/memory/view.h"
#include "opscope/analysis/model/totals.h"
#include "opscope/analysis/render/charts.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/diagnosis_view.h"
#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/render.h"
#include "opscope/analysis/trace/pipeline_view.h"
#include "opscope/report/series.h"

namespace opscope::analysis {
namespace {

using report::Percentile;

class ModelView {
 public:
  ModelView(const Analysis& analysis, Document& document)
      : analysis_(analysis),
        summary_(analysis.summary),
        costs_(analysis.costs),
        audit_(analysis.audit),
        document_(document) {}

  void Show(const report::ReportT& report) {
    document_.Title(summary_.model->name, DescribeSetting(report, summary_));
    document_.Findings(TextsOf(analysis_.findings));
    Latency();
    Placement();
    SlowestOperators();
    TotalsByType();
    ShowDiagnosis(summary_, document_);
    Partitions();
    LeftOnTheCpu();
    Splits();
    Cycles();
    SetUp();
    Plans();
    SizeClasses();
    document_.Items("Events", DescribeNotableEvents(summary_));
    std::vector<std::string> notes = DescribeCaveats(summary_);
    if (document_.is_page()) {
      ShowMemoryOverview(summary_, document_);
    } else if (summary_.arena_bytes) {
      notes.insert(
          notes.begin(),
          fmt::format("Tensor arena: {}.", FormatBytes(summary_.arena_bytes)));
    }
    document_.Notes(notes);
  }

 private:
  Cell Share(std::optional<double> ns) const {
    return ShareCell(costs_.ShareOf(ns));
  }

  void Latency() {
    std::string title =
        "Latency of " + FormatCount(summary_.inferences, "inference");
    if (summary_.failed > 0)
      title += fmt::format(", {} failed", summary_.failed);
    const report::SeriesT* latency = summary_.latency.get();
    if (latency == nullptr) {
      return document_.Notes({summary_.inferences == 0
                                  ? "No inference has finished."
                                  : title + ": unknown, as no start was seen"});
    }
    Row row;
    for (const double fraction : {0.5, 0.9, 0.99, 0.0, 1.0}) {
      row.push_back(DurationCell(Percentile(latency, fraction)));
    }
    row.push_back(DurationCell(Percentile(summary_.first.get(), 0.5)));
    document_.Section(
        fmt::format("{} (percentiles of the {} after warm-up)", title,
                    latency->steady_count),
        {{">p50", ">p90", ">p99", ">min", ">max", ">first"}, {row}});
    document_.Figure("Latency distribution",
                     LatencyChart({{"inferences", &summary_}}));
  }

  void Placement() {
    Table table = {{"", ">nodes", ">partitions", ">time", ">share"}, {}};
    for (const Owner& owner : OwnersOf(summary_, costs_)) {
      table.rows.push_back(
          {owner.lane,
           {fmt::format("{} of {}", owner.nodes, summary_.nodes.size()),
            owner.nodes},
           owner.partitions > 0 ? CountCell(owner.partitions) : "",
           DurationCell(owner.ns),
           Share(owner.ns)});
    }
    if (costs_.remainder_ns()) {
      table.rows.push_back({"remainder", "", "",
                            DurationCell(costs_.remainder_ns()),
                            Share(costs_.remainder_ns())});
    }
    document_.Section("Where it ran", table);
    document_.Figure("Placement along the graph",
                     PlacementChart({{"", &summary_}}));
  }

  void SlowestOperators() {
    std::vector<Cost> parts = costs_.parts();
    if (document_.is_page()) AddUntimedNodes(parts);
    document_.TopSection(
        fmt::format("Slowest operators (mean per inference, {})",
                    costs_.steady() ? "after warm-up" : "warm-up included"),
        {">share", ">time", ">calls", "on", "operator", "node", "output",
         "shapes"},
        parts, [&](const Cost& cost) {
          const NodeSummary* node =
              cost.nodes.empty() ? nullptr : cost.nodes[0];
          const bool timed = cost.calls > 0;
          return Row{
              timed ? Share(cost.ns) : "",
              timed ? DurationCell(cost.ns) : "",
              {timed && cost.calls != 1 ? fmt::format("{:.4g}", cost.calls)
                                        : "",
               cost.calls},
              timed || node == nullptr ? LaneOf(cost) : LaneOf(summary_, *node),
              document_.is_page() && cost.kernel != nullptr && node != nullptr
                  ? node->node->type + ": " + TitleOf(cost)
                  : TitleOf(cost),
              NodeLabelsOf(cost),
              node != nullptr ? node->name() : "",
              node != nullptr ? DescribeShapes(*node) : ""};
        });
  }

  // So that a search finds every node, also one with no time of its own.
  void AddUntimedNodes(std::vector<Cost>& parts) const {
    std::set<const NodeSummary*> shown;
    for (const Cost& cost : parts) {
      if (!cost.nodes.empty()) shown.insert(cost.nodes[0]);
    }
    for (const NodeSummary& node : summary_.nodes) {
      if (shown.count(&node) > 0) continue;
      Cost& untimed = parts.emplace_back();
      untimed.type = node.node->type;
      untimed.nodes = {&node};
    }
  }

  void TotalsByType() {
    document_.TopSection("Totals by type",
                         {">share", ">time", ">count", "type"},
                         TotalsByTypeOf(costs_), [&](const TypeTotal& total) {
                           return Row{Share(total.ns), DurationCell(total.ns),
                                      CountCell(total.count), total.type};
                         });
  }

  void Partitions() {
    std::vector<const PartitionSummary*> partitions;
    partitions.reserve(summary_.partitions.size());
    for (const auto& partition : summary_.partitions)
      partitions.push_back(&partition);
    std::stable_sort(partitions.begin(), partitions.end(),
                     [&](const auto* a, const auto* b) {
                       return costs_.NsOf(a->time.get()) >
                              costs_.NsOf(b->time.get());
                     });
    document_.TopSection(
        "Partitions",
        {">share", ">time", "id", "on", ">subgraph", "nodes", ">in", ">out",
         ""},
        partitions, [&](const PartitionSummary* partition) {
          const Boundary boundary = audit_.BoundaryOf(*partition);
          const std::optional<double> ns = costs_.NsOf(partition->time.get());
          return Row{Share(ns),
                     DurationCell(ns),
                     partition->id,
                     LaneOf(*partition),
                     summary_.model->subgraphs.size() > 1
                         ? CountCell(partition->subgraph)
                         : "",
                     FormatRanges(partition->partition.nodes),
                     BytesCell(boundary.input_bytes),
                     BytesCell(boundary.output_bytes),
                     partition->active ? "" : "(not in the last plan)"};
        });
  }

  void LeftOnTheCpu() {
    if (audit_.delegated_nodes == 0) return;
    document_.TopSection(
        fmt::format("Left on the CPU (delegates cover {} of the nodes and {} "
                    "of the time)",
                    FormatShare(audit_.coverage_by_count),
                    FormatShare(audit_.coverage_by_time)),
        {">share", ">time", "operator", "node", "output", "why"},
        audit_.cpu_nodes, [&](const NodeSummary* node) {
          const std::optional<double> ns = costs_.NsOf(node->time.get());
          return Row{Share(ns),        DurationCell(ns),
                     node->node->type, NodeLabel(node->subgraph, node->index),
                     node->name(),     DescribeRejections(*node)};
        });
  }

  void Splits() {
    document_.TopSection(
        "Nodes that split partitions",
        {"of", "between", "and", ">out", ">back", "nodes"}, audit_.splits,
        [&](const Split& split) {
          return Row{LaneOf(*split.before),     split.before->id,
                     split.after->id,           BytesCell(split.bytes_out),
                     BytesCell(split.bytes_in), DescribeNodes(split.nodes)};
        });
  }

  void Cycles() {
    std::vector<Row> rows;
    for (const PartitionSummary& partition : summary_.partitions) {
      for (const auto& kernel : partition.partition.kernels) {
        const report::Tally tally = report::TallyOf(kernel->time.get());
        if (kernel->unit != report::Unit::Cycles || tally.count() == 0)
          continue;
        const double mean = static_cast<double>(tally.total()) /
                            static_cast<double>(tally.count());
        rows.push_back({{fmt::format("{:.0f}", mean), mean},
                        LaneOf(partition),
                        kernel->name,
                        FormatRanges(kernel->nodes)});
      }
    }
    std::stable_sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
      return a[0].order > b[0].order;
    });
    document_.TopSection("Work reported in cycles (mean per call)",
                         {">cycles", "on", "work", "nodes"}, rows,
                         [](const Row& row) { return row; });
  }

  void SetUp() {
    document_.TopSection(
        "Set-up", {">time", "phase"}, audit_.phases, [](const Phase& phase) {
          return Row{DurationCell(phase.ns), DescribePhase(phase)};
        });
  }

  void Plans() {
    if (summary_.plans.size() < 2) return;
    document_.TopSection(
        "Plans (the figures above are their sum)",
        {">inferences", ">p50", ">p99", "plan"}, summary_.plans,
        [&](const report::PlanT* plan) {
          return Row{CountCell(plan->inferences),
                     DurationCell(Percentile(plan->latency.get(), 0.5)),
                     DurationCell(Percentile(plan->latency.get(), 0.99)),
                     DescribePlan(*summary_.model, *plan)};
        });
  }

  void SizeClasses() {
    for (const report::PlanT* plan : summary_.plans) {
      Table table = {{">inferences", ">p50", ">p99", "size"}, {}};
      for (const report::SizeClassT* size_class : SizeClassesOf(*plan)) {
        const report::SeriesT* latency = size_class->latency.get();
        table.rows.push_back({CountCell(report::TallyOf(latency).count()),
                              DurationCell(Percentile(latency, 0.5)),
                              DurationCell(Percentile(latency, 0.99)),
                              DescribeSizeClass(*plan, *size_class)});
      }
      if (table.rows.empty()) continue;
      document_.Section(fmt::format("By size of input ({})",
                                    DescribePlan(*summary_.model, *plan)),
                        table);
    }
  }

  const Analysis& analysis_;
  const ModelSummary& summary_;
  const Costs& costs_;
  const Audit& audit_;
  Document& document_;
};

void ShowWindow(const report::ReportT& report, Document& document) {
  std::vector<std::string> lines;
  for (const auto& crash : report.window->crashes)
    lines.push_back(DescribeCrash(*crash) + ".");
  for (const auto& loss : report.window->losses) {
    lines.push_back(
        fmt::format("The client counted {} as {}.", loss->count, loss->reason));
  }
  if (lines.empty()) return;
  document.Title("Crashes and losses", "On " + DescribeDevices(report));
  document.Findings(lines);
}

}  // namespace

void ShowReport(const report::ReportT& report, Document& document) {
  if (report.window != nullptr) ShowWindow(report, document);
  for (const auto& pipeline : report.pipelines)
    ShowPipeline(report, *pipeline, document);
  for (const ModelSummary& summary : Summarize(report)) {
    const Analysis analysis(summary);
    ModelView(analysis, document).Show(report);
  }
}

}  // namespace opscope::analysis
