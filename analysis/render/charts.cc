#include "opscope/analysis/render/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"
#include "opscope/report/series.h"

namespace opscope::analysis {

Chart LatencyChart(const std::vector<Side>& sides) {
  constexpr double kBucketWidth = 1.0 / report::kBucketsPerOctave;
  Chart chart;
  chart.x = {"latency after warm-up, on a log scale", Axis::Unit::kLogDuration,
             HUGE_VAL, -HUGE_VAL};
  chart.y = {"", sides.size() == 1 ? Axis::Unit::kCount : Axis::Unit::kNone, 0,
             0};
  chart.height = 6;
  for (const Side& side : sides) {
    const report::SeriesT* latency = side.summary->latency.get();
    if (latency == nullptr || latency->buckets.empty()) continue;
    const auto all = static_cast<double>(latency->steady_count);
    for (size_t i = 0; i < latency->buckets.size(); ++i) {
      const double start_ns = report::BucketStartNs(latency->buckets[i]);
      const auto count = static_cast<double>(latency->bucket_counts[i]);
      const double x = std::log2(start_ns);
      const double height = sides.size() == 1 ? count : count / all;
      chart.boxes.push_back(
          {x, 0, kBucketWidth, height, side.name,
           fmt::format(
               "{} to {}: {} ({})", FormatDuration(start_ns),
               FormatDuration(report::BucketStartNs(latency->buckets[i] + 1)),
               FormatCount(latency->bucket_counts[i], "inference"),
               FormatShare(count / all))});
      chart.x.low = std::min(chart.x.low, x - 3 * kBucketWidth);
      chart.x.high = std::max(chart.x.high, x + 4 * kBucketWidth);
      chart.y.high = std::max(chart.y.high, height * 1.05);
    }
    const auto mark = [&](const std::string& label, double fraction) {
      const auto ns =
          static_cast<double>(*report::Percentile(latency, fraction));
      if (ns > 0)
        chart.marks.push_back(
            {std::log2(ns), label + " " + FormatDuration(ns)});
    };
    mark(sides.size() == 1 ? "p50" : side.name + " p50", 0.5);
    if (sides.size() == 1) mark("p99", 0.99);
  }
  return chart;
}

Chart PlacementChart(const std::vector<Side>& sides) {
  Chart chart;
  chart.x = {"nodes, in the model's order", Axis::Unit::kCount, 0, 1};
  chart.y.high = static_cast<double>(sides.size());
  chart.height = static_cast<int>(sides.size()) + 1;
  double y = chart.y.high;
  for (const Side& side : sides) {
    const std::vector<NodeSummary>& nodes = side.summary->nodes;
    chart.x.high = std::max(chart.x.high, static_cast<double>(nodes.size()));
    chart.bands.push_back(side.name);
    y -= 1;
    for (size_t first = 0, end = 0; first < nodes.size(); first = end) {
      const NodeSummary& node = nodes[first];
      while (end < nodes.size() && nodes[end].subgraph == node.subgraph &&
             nodes[end].placement == node.placement &&
             nodes[end].partition == node.partition) {
        ++end;
      }
      const std::string lane = LaneOf(*side.summary, node);
      const std::string what =
          end - first == 1 ? DescribeNode(node)
                           : fmt::format("nodes {} to {}",
                                         NodeLabel(node.subgraph, node.index),
                                         nodes[end - 1].index);
      chart.boxes.push_back(
          {static_cast<double>(first), y + 0.1,
           static_cast<double>(end - first), 0.8, lane,
           fmt::format("{} on {}{}", what, lane,
                       node.partition
                           ? ", partition " +
                                 side.summary->partitions[*node.partition].id
                           : "")});
    }
  }
  return chart;
}

}  // namespace opscope::analysis
