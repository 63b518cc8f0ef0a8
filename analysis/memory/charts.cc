#include "opscope/analysis/memory/charts.h"

#include <fmt/core.h>

#include <algorithm>

#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

Axis StepAxis(size_t steps) {
  return {"steps of the plan; a partition is one step", Axis::Unit::kCount, 0,
          static_cast<double>(steps)};
}

// One line per side, which `fill` gives its points and its end.
template <typename Function>
Chart LineChart(const MemoryStudy& study, const char* name, Axis x,
                Function fill) {
  Chart chart;
  chart.x = std::move(x);
  chart.y.unit = Axis::Unit::kBytes;
  chart.height = 6;
  for (const MemoryUsage* side : {study.baseline(), &study.candidate()}) {
    if (side == nullptr) continue;
    Chart::Line line = {study.baseline() == nullptr ? name
                        : side == study.baseline()  ? "baseline"
                                                    : "candidate",
                        {}};
    const double end = fill(*side, line.points);
    if (line.points.size() < 2) continue;
    chart.x.high = std::max(chart.x.high, end);
    line.points.emplace_back(end, line.points.back().second);
    for (const auto& point : line.points)
      chart.y.high = std::max(chart.y.high, point.second * 1.05);
    chart.lines.push_back(std::move(line));
  }
  return chart;
}

}  // namespace

Chart ArenaMap(const MemoryUsage& usage, const Arena& arena) {
  Chart chart;
  chart.x = StepAxis(arena.live_bytes.size());
  chart.y = {"", Axis::Unit::kBytes, 0,
             static_cast<double>(arena.layout->memory->arena_bytes)};
  for (const MemoryRow& row : usage.tensors) {
    if (row.arena != &arena || row.kind != "arena" || !row.offset) continue;
    chart.boxes.push_back(
        {static_cast<double>(*row.first_step), static_cast<double>(*row.offset),
         static_cast<double>(*row.last_step - *row.first_step + 1),
         static_cast<double>(*row.bytes),
         row.at_peak ? "alive at the peak" : "other tensors",
         fmt::format("{}: {} {}, {} at offset {}, steps {} to {}", row.name,
                     row.type, row.shape, FormatBytes(row.bytes), *row.offset,
                     *row.first_step, *row.last_step)});
  }
  chart.marks.push_back(
      {arena.peak_step + 0.5,
       fmt::format("peak: {} at step {}",
                   FormatBytes(arena.live_bytes[arena.peak_step]),
                   arena.peak_step)});
  return chart;
}

Chart LiveBytesChart(const MemoryStudy& study, int32_t subgraph) {
  return LineChart(study, "bytes", StepAxis(1),
                   [&](const MemoryUsage& usage, auto& points) {
                     for (const Arena& arena : usage.arenas) {
                       if (arena.subgraph != subgraph) continue;
                       for (const uint64_t bytes : arena.live_bytes)
                         points.emplace_back(points.size(), bytes);
                     }
                     return static_cast<double>(points.size());
                   });
}

Chart TimeChart(
    const MemoryStudy& study,
    std::vector<report::MemorySample> report::MemoryHistoryT::* curve) {
  return LineChart(
      study, "bytes",
      {"time since the monitor was created", Axis::Unit::kDuration},
      [&](const MemoryUsage& usage, auto& points) {
        if (usage.history == nullptr) return 0.0;
        for (const report::MemorySample& sample : usage.history->*curve) {
          if (sample.high() != sample.last())
            points.emplace_back(sample.ns(), sample.high());
          points.emplace_back(sample.ns(), sample.last());
        }
        return static_cast<double>(usage.history->end_ns);
      });
}

}  // namespace opscope::analysis
