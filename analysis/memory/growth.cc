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
// Less, in a shorter time, is a process that is still starting.
constexpr uint64_t kMinProcessNs = 1'000'000'000;
constexpr uint64_t kMinQuickProcessBytes = uint64_t{32} << 20;
constexpr uint64_t kMinDynamicBytes = 1024;

std::string Describe(const Growth& growth) {
  return fmt::format("steadily, from {} to {} in {}",
                     FormatBytes(growth.from_bytes),
                     FormatBytes(growth.to_bytes), FormatDuration(growth.ns));
}

// Over the last four fifths of the time, each quarter of the samples rises by
// at least a quarter of the mean rate. The result is how much; or 0.
uint64_t SteadyRiseOf(const std::vector<report::UsageSample>& samples,
                      uint64_t (report::UsageSample::*bytes)() const) {
  constexpr size_t kQuarters = 4;
  const uint64_t start_ns =
      samples.front().ns() +
      (samples.back().ns() - samples.front().ns()) / kParts;
  const auto first =
      std::find_if(samples.begin(), samples.end(),
                   [&](const auto& each) { return each.ns() >= start_ns; });
  const auto gaps = samples.end() - first - 1;
  if (gaps < static_cast<ptrdiff_t>(kQuarters)) return 0;
  const auto rate = [&](const auto& from, const auto& to) {
    return (static_cast<double>((to.*bytes)()) -
            static_cast<double>((from.*bytes)())) /
           static_cast<double>(std::max<uint64_t>(to.ns() - from.ns(), 1));
  };
  for (size_t i = 0; i < kQuarters; ++i) {
    if (rate(first[gaps * i / kQuarters], first[gaps * (i + 1) / kQuarters]) <=
        rate(*first, samples.back()) / 4)
      return 0;
  }
  return (samples.back().*bytes)() - ((*first).*bytes)();
}

// For an app that samples too rarely. Its samples say how much memory stayed,
// and those of inferences whether it came steadily.
std::optional<Growth> GrowthBetweenSamples(
    const report::MemoryHistoryT& history, uint64_t min_bytes) {
  const std::vector<report::MemorySample>& curve = history.process;
  const auto first =
      std::find_if(curve.begin(), curve.end(), [&](const auto& each) {
        return each.ns() >= history.first_inference_ns;
      });
  if (history.usage.empty() || curve.end() - first < 2 ||
      curve.back().last() < first->last() + min_bytes)
    return std::nullopt;
  const Growth growth = {first->last(), curve.back().last(),
                         curve.back().ns() - first->ns()};
  // An earlier, higher peak hides the rise. Then only the pages tell.
  const bool is_peak_hidden =
      history.usage.front().peak_bytes() > growth.from_bytes + min_bytes;
  uint64_t rise = SteadyRiseOf(history.usage, &report::UsageSample::peak_bytes);
  if (is_peak_hidden)
    rise = std::max(
        rise, SteadyRiseOf(history.usage, &report::UsageSample::touched_bytes));
  // Far more than stayed would be memory that comes and goes.
  const uint64_t stayed = growth.to_bytes - growth.from_bytes;
  return rise >= stayed / 3 && rise <= 2 * stayed ? std::optional(growth)
                                                  : std::nullopt;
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
  const uint64_t min_bytes =
      kMinProcessBytes + profiling::kDefaultMemoryBudget.For(nodes);
  std::optional<Growth> growth = SteadyGrowthOf(
      history->process, history->first_inference_ns, 0, min_bytes);
  if (!growth) growth = GrowthBetweenSamples(*history, min_bytes);
  if (growth &&
      (growth->ns >= kMinProcessNs ||
       growth->to_bytes - growth->from_bytes >= kMinQuickProcessBytes)) {
    findings.push_back(
        {"process_growth",
         fmt::format("The process's memory grows {}. That may be the model, a "
                     "delegate or the rest of the app: look for what is kept "
                     "from each inference.",
                     Describe(*growth))});
  }
  return findings;
}

}  // namespace opscope::analysis
