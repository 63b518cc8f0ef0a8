#include <fmt/format.h>

#include "opscope/analysis/attribution/attribution.h"
#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/render.h"
#include "opscope/analysis/render/table.h"
#include "opscope/report/series.h"

namespace opscope::analysis {
namespace {

struct Record {
  CsvCell kind;
  CsvCell subgraph;
  CsvCell index;
  CsvCell type;
  CsvCell name;
  CsvCell placement;
  CsvCell partition;
  CsvCell nodes;
  CsvCell count;
  CsvCell total_ns;
  CsvCell p50_ns;
  CsvCell p99_ns;
  CsvCell total_cycles;
  CsvCell lane;
  CsvCell attribution;

  void SetTime(const report::SeriesT* series) {
    if (series == nullptr) return;
    count = series->count;
    total_ns = series->total;
    p50_ns = report::Percentile(series, 0.5);
    p99_ns = report::Percentile(series, 0.99);
  }
};

CsvCell NodeList(const std::vector<int32_t>& nodes) {
  return fmt::format("{}", fmt::join(nodes, " "));
}

void AddPartitionRows(const ModelSummary& summary,
                      const PartitionSummary& partition,
                      std::vector<Record>& rows) {
  Record common;
  common.subgraph = partition.subgraph;
  common.placement = NameOf(Placement::kDelegate);
  common.partition = partition.id;
  common.lane = LaneOf(partition);
  Record& whole = rows.emplace_back(common);
  whole.kind = "partition";
  whole.type = partition.partition.delegate;
  whole.nodes = NodeList(partition.partition.nodes);
  whole.SetTime(partition.time.get());
  for (const auto& kernel : partition.partition.kernels) {
    Record& row = rows.emplace_back(common);
    row.kind = "kernel";
    row.index = kernel->index;
    row.type = kernel->name;
    row.nodes = NodeList(kernel->nodes);
    if (!kernel->lane.empty()) row.lane = kernel->lane;
    if (!kernel->nodes.empty()) {
      row.name = summary.FindNode(partition.subgraph, kernel->nodes[0])->name();
      row.attribution =
          IsInferred(partition.partition) ? "inferred" : "reported";
    }
    if (kernel->unit == report::Unit::Cycles) {
      row.count = report::TallyOf(kernel->time.get()).count();
      row.total_cycles = report::TallyOf(kernel->time.get()).total();
    } else {
      row.SetTime(kernel->time.get());
    }
  }
}

std::vector<Record> RowsOf(const ModelSummary& summary) {
  std::vector<Record> rows(2);
  rows[0].kind = "inference";
  rows[0].SetTime(summary.latency.get());
  rows[0].count = summary.inferences;
  rows[0].total_ns = summary.total_ns;
  rows[1].kind = "remainder";
  rows[1].total_ns = summary.remainder_ns;
  for (const NodeSummary& node : summary.nodes) {
    Record& row = rows.emplace_back();
    row.kind = "node";
    row.subgraph = node.subgraph;
    row.index = node.index;
    row.type = node.node->type;
    row.name = node.name();
    row.placement = NameOf(node.placement);
    if (node.partition) row.partition = summary.partitions[*node.partition].id;
    row.lane = LaneOf(summary, node);
    row.SetTime(node.time.get());
  }
  for (const PartitionSummary& partition : summary.partitions) {
    AddPartitionRows(summary, partition, rows);
  }
  return rows;
}

}  // namespace

std::string RenderCsv(const report::ReportT& report) {
  std::string csv =
      "model,fingerprint,kind,subgraph,index,type,name,placement,partition,"
      "nodes,count,total_ns,p50_ns,p99_ns,total_cycles,lane,attribution\n";
  for (const ModelSummary& summary : Summarize(report)) {
    const CsvCell model = summary.model->name;
    const uint64_t fingerprint = summary.model->fingerprint;
    const CsvCell graph =
        fingerprint == 0 ? "" : FormatFingerprint(fingerprint);
    for (const Record& row : RowsOf(summary)) {
      csv += CsvRow({model, graph, row.kind, row.subgraph, row.index, row.type,
                     row.name, row.placement, row.partition, row.nodes,
                     row.count, row.total_ns, row.p50_ns, row.p99_ns,
                     row.total_cycles, row.lane, row.attribution});
    }
  }
  return csv;
}

}  // namespace opscope::analysis
