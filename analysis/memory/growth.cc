#include "opscope/analysis/memory/growth.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "opscope/analysis/render/format.h"
#include "opscope/profiling/limits.h"

namespace opscope::analysis {
namespace {

constexpr size_t kMinSamples = 8;
constexpr size_t kParts = 5;
constexpr uint64_t kMinProcessBytes = uint64_t{1} << 20;
constexpr uint64_t kMinDynamicBytes = 1024;

std::string Describe(const Growth& growth) {
  return fmt::format("steadily, from {} to {} in {}",
                     FormatBytes(growth.from_bytes),
                     FormatBytes(growth.to_bytes), FormatDuration(growth.ns));
}

}  // namespace

std::optional<Growth> SteadyGrowthOf(
    const std::vector<report::MemorySample>& curve, uint64_t start_ns,
    uint64_t end_ns, uint64_t min_bytes) {
  auto sample =
      std::partition_point(curve.begin(), curve.end(),
                           [&](const auto& s) { return s.ns() < start_ns; });
  if (static_cast<size_t>(curve.end() - sample) < kMinSamples)
    return std::nullopt;
  const uint64_t first_ns = sample->ns();
  Growth growth = {sample->low(), curve.back().last(),
                   std::max(end_ns, curve.back().ns()) - first_ns};

  // The least that was held in each part of the time, which spikes do not move.
  std::array<uint64_t, kParts> floors = {};
  uint64_t carried = sample->low();
  for (size_t part = 0; part < kParts; ++part) {
    const uint64_t until = first_ns + (growth.ns / kParts + 1) * (part + 1);
    uint64_t floor = UINT64_MAX;
    for (; sample != curve.end() && sample->ns() < until; ++sample) {
      floor = std::min(floor, sample->low());
      carried = sample->last();
    }
    floors[part] = floor != UINT64_MAX ? floor : carried;
  }
  if (floors.back() <= floors.front() ||
      growth.to_bytes < growth.from_bytes + min_bytes) {
    return std::nullopt;
  }
  const uint64_t least_rise =
      (floors.back() - floors.front()) / (4 * (kParts - 1));
  for (size_t part = 1; part < kParts; ++part) {
    if (floors[part] <= floors[part - 1] + least_rise) return std::nullopt;
  }
  return growth;
}

std::vector<Finding> FindGrowth(const report::ModelT& model) {
  const report::MemoryHistoryT* history = model.memory.get();
  if (history == nullptr || history->first_inference_ns == 0) return {};
  // Dynamic tensors are sampled when they change, so they held still from their
  // last sample until the last inference.
  uint64_t last_unix_ns = history->start_unix_ns;
  for (const auto& plan : model.plans)
    last_unix_ns = std::max(last_unix_ns, plan->last_used_unix_ns);
  const uint64_t last_ns =
      std::min(last_unix_ns - history->start_unix_ns, history->end_ns);

  std::vector<Finding> findings;
  if (const auto growth =
          SteadyGrowthOf(history->dynamic, 0, last_ns, kMinDynamicBytes)) {
    findings.push_back(
        {"dynamic_growth",
         fmt::format("The model's dynamic tensors grow {}. `opscope memory` "
                     "names them.",
                     Describe(*growth))});
  }
  // The monitor's own statistics fill up too, as each workload starts.
  uint64_t nodes = 0;
  for (const auto& subgraph : model.subgraphs) nodes += subgraph->nodes.size();
  if (const auto growth = SteadyGrowthOf(
          history->process, history->first_inference_ns, 0,
          kMinProcessBytes + profiling::kDefaultMemoryBudget.For(nodes))) {
    findings.push_back(
        {"process_growth",
         fmt::format("The process's memory grows {}. That may be the model, a "
                     "delegate or the rest of the app.",
                     Describe(*growth))});
  }
  return findings;
}

}  // namespace opscope::analysis
