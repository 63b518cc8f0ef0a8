#include "opscope/profiling/plan_stats.h"

#include <algorithm>
#include <utility>

#include "opscope/profiling/kernel_identity.h"
#include "opscope/profiling/limits.h"
#include "opscope/profiling/plan_description.h"

namespace opscope::profiling {

PlanStats::PlanStats(const Plan& plan)
    : whole_(kWholeSeriesCount),
      plan_(plan),
      subgraphs_(plan.subgraphs.size()) {}

PlanStats::SubgraphStats& PlanStats::AddSubgraph(uint32_t subgraph) {
  const size_t steps = plan_.subgraphs[subgraph].placement->order.size();
  auto stats = std::make_unique<SubgraphStats>(steps);
  flights_.Reserve(steps);
  return *(subgraphs_[subgraph] = std::move(stats));
}

const PlanStats::Kernel* PlanStats::FindOrAddKernel(PartitionStats& partition,
                                                    std::string_view identity) {
  std::vector<Kernel>& kernels = partition.kernels;
  const int64_t index = KernelIdentity::DecodeIndex(identity);
  if (index <= partition.highest_index) {
    for (size_t i = 0, at = partition.expected; i < kernels.size(); ++i, ++at) {
      if (at == kernels.size()) at = 0;
      if (kernels[at].identity != identity) continue;
      partition.expected = at + 1;
      return &kernels[at];
    }
  }
  if (kernel_count_ == kMaxKernelsPerPlan) return nullptr;
  if (free_series_ == 0) {
    const size_t size = std::max<size_t>(kernel_count_ / 16, 8);
    flights_.Reserve(size);
    kernel_tables_.emplace_back(size);
    free_series_ = size;
  }
  const report::KernelT decoded = KernelIdentity::Decode(identity);
  kernels.push_back(
      {std::string(identity), static_cast<uint16_t>(kernel_tables_.size() - 1),
       static_cast<uint16_t>(free_series_ - 1),
       decoded.unit == report::Unit::Nanoseconds ? report::KernelId(decoded)
                                                 : 0});
  --free_series_;
  ++kernel_count_;
  partition.expected = kernels.size();
  partition.highest_index = std::max(partition.highest_index, index);
  return &kernels.back();
}

bool PlanStats::AddKernel(Step step, std::string_view identity, uint64_t amount,
                          bool steady, Flight& flight) {
  const Kernel* kernel = FindOrAddKernel(PartitionAt(step), identity);
  if (kernel == nullptr) return false;
  if (kernel->id != 0) flight.AddKernel(NumberOf(step), kernel->id, amount);
  kernel_tables_[kernel->table].Add(kernel->series, amount, steady);
  return true;
}

void PlanStats::AddSampledRun(Step step, uint64_t ns, bool steady) {
  PartitionStats& partition = PartitionAt(step);
  partition.sampled = partition.sampled + report::TallyOfOne(ns, steady);
}

[[gnu::cold]] void PlanStats::ReadKernels(const PartitionStats& partition,
                                          report::PartitionT& into) const {
  into.sampled = partition.sampled;
  for (const Kernel& kernel : partition.kernels) {
    auto time = kernel_tables_[kernel.table].Read(kernel.series);
    if (time == nullptr) continue;
    report::Append(into.kernels, KernelIdentity::Decode(kernel.identity)).time =
        std::move(time);
  }
}

[[gnu::cold]] report::SubgraphPlanT PlanStats::ReadSubgraph(
    size_t index) const {
  const Plan::Subgraph& planned = plan_.subgraphs[index];
  const Plan::Observed* observed = planned.observed;
  const SubgraphStats* stats = subgraphs_[index].get();
  // A custom operator can run a subgraph that no graph names.
  report::SubgraphPlanT subgraph =
      Describe(*planned.placement,
               planned.is_reachable || observed != nullptr || stats != nullptr);
  if (observed != nullptr)
    report::Ensure(subgraph.memory) = Describe(*observed);
  for (size_t at = 0; stats != nullptr && at < subgraph.steps.size(); ++at) {
    report::StepT& step = *subgraph.steps[at];
    step.time = stats->steps.Read(at);
    if (step.partition && stats->partitions[at])
      ReadKernels(*stats->partitions[at], *step.partition);
  }
  return subgraph;
}

[[gnu::cold]] report::PlanT PlanStats::Read() const {
  report::PlanT result = Describe(plan_);
  result.inferences = counts_.inferences;
  result.failed = counts_.failed;
  result.cancelled = counts_.cancelled;
  result.detailed = counts_.detailed;
  result.total_ns = counts_.total_ns;
  result.latency = whole_.Read(kLatency);
  result.first = whole_.Read(kFirst);
  result.call = whole_.Read(kCall);
  result.unsteady = whole_.Read(kUnsteady);
  if (counts_.overhead.inferences > 0)
    report::Ensure(result.overhead) = counts_.overhead;
  conditions_.Read(plan_, result);
  flights_.Read(result);
  for (size_t i = 0; i < subgraphs_.size(); ++i)
    report::Append(result.subgraphs, ReadSubgraph(i));
  return result;
}

void PlanStats::Clear() {
  counts_ = {};
  whole_.Clear();
  conditions_.Clear();
  flights_.Clear();
  for (SeriesTable& table : kernel_tables_) table.Clear();
  for (const auto& subgraph : subgraphs_) {
    if (subgraph == nullptr) continue;
    subgraph->steps.Clear();
    for (const auto& partition : subgraph->partitions) {
      if (partition) partition->sampled = {};
    }
  }
}

}  // namespace opscope::profiling
