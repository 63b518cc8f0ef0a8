#include <fmt/format.h>

#include "opscope/analysis/attribution/attribution.h"
#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/render.h"
#include "opscope/analysis/render/table.h"
#include "opscope/analysis/render/workload_json.h"
#include "opscope/report/series.h"

namespace opscope::analysis {
namespace {

// They are keys of the JSON, and follow the columns that all rows have.
constexpr const char* kWorkloadColumns[] = {"signature",
                                            "input_shapes",
                                            "module",
                                            "kernel",
                                            "calls",
                                            "typical_ns",
                                            "share",
                                            "remainder_ns",
                                            "stalls_ns",
                                            "attributed_share",
                                            "tokens_per_second",
                                            "kv_cache_bytes",
                                            "data_type",
                                            "macs",
                                            "weight_bytes",
                                            "activation_bytes",
                                            "macs_per_second",
                                            "bytes_per_second",
                                            "bound",
                                            "share_of_bound"};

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
  // One for each of kWorkloadColumns, or none.
  std::vector<CsvCell> of_workload;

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

CsvCell CellAt(const Json& object, const char* key) {
  const auto value = object.find(key);
  if (value == object.end() || value->is_null()) return {};
  if (value->is_string()) return value->get<std::string>();
  if (value->is_number_integer()) return value->get<int64_t>();
  if (value->is_number()) return value->get<double>();
  return fmt::format("{}",
                     fmt::join(value->get<std::vector<std::string>>(), " "));
}

// `figures` are the workload itself, or an entry of one of its lists.
Record WorkloadRow(const char* kind, const Json& workload, Json figures) {
  figures["signature"] = workload["signature"];
  if (const Json& shapes = workload["input_shapes"]; !shapes.is_null()) {
    figures["input_shapes"] = ArrayOf(shapes, [](const Json& shape) {
      return FormatShape(shape.get<std::vector<int32_t>>());
    });
  }
  if (figures.contains("path"))
    figures["module"] = figures.at("path").get<std::string>();
  Record row;
  row.kind = kind;
  row.subgraph = figures.contains("subgraph")
                     ? CellAt(figures, "subgraph")
                     : CellAt(workload, "entry_subgraph");
  if (figures.contains("nodes"))
    row.nodes = NodeList(figures["nodes"].get<std::vector<int32_t>>());
  row.type = CellAt(figures, "type");
  row.name = CellAt(figures, "name");
  row.count = CellAt(figures, "count");
  row.p50_ns = CellAt(figures, "p50_ns");
  row.p99_ns = CellAt(figures, "p99_ns");
  row.lane = CellAt(figures, "lane");
  for (const char* key : kWorkloadColumns)
    row.of_workload.push_back(CellAt(figures, key));
  return row;
}

void AddWorkloadRows(const Json& workload, std::vector<Record>& rows) {
  rows.push_back(WorkloadRow("workload", workload, workload));
  for (const char* kind : {"operator", "module", "role"}) {
    for (const Json& entry : workload[std::string(kind) + "s"])
      rows.push_back(WorkloadRow(kind, workload, entry));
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
  for (const Json& workload : WorkloadsJson(*summary.model))
    AddWorkloadRows(workload, rows);
  return rows;
}

}  // namespace

std::string RenderCsv(const report::ReportT& report) {
  std::string csv = fmt::format(
      "model,fingerprint,kind,subgraph,index,type,name,placement,partition,"
      "nodes,count,total_ns,p50_ns,p99_ns,total_cycles,lane,attribution,{}\n",
      fmt::join(kWorkloadColumns, ","));
  for (const ModelSummary& summary : Summarize(report)) {
    const CsvCell model = summary.model->name;
    const uint64_t fingerprint = summary.model->fingerprint;
    const CsvCell graph =
        fingerprint == 0 ? "" : FormatFingerprint(fingerprint);
    for (Record& row : RowsOf(summary)) {
      std::vector<CsvCell> cells = {
          model,          graph,      row.kind,         row.subgraph,
          row.index,      row.type,   row.name,         row.placement,
          row.partition,  row.nodes,  row.count,        row.total_ns,
          row.p50_ns,     row.p99_ns, row.total_cycles, row.lane,
          row.attribution};
      row.of_workload.resize(std::size(kWorkloadColumns));
      cells.insert(cells.end(), row.of_workload.begin(), row.of_workload.end());
      csv += CsvRow(cells);
    }
  }
  return csv;
}

}  // namespace opscope::analysis
