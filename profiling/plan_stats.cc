#include "opscope/profiling/plan_stats.h"

#include <algorithm>
#include <utility>

#include "opscope/profiling/kernel_identity.h"
#include "opscope/profiling/limits.h"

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

const PlanStats::Kernel* PlanStats::FindOrAddKernel(Partition& partition,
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
  Partition& partition = PartitionAt(step);
  partition.sampled = partition.sampled + report::TallyOfOne(ns, steady);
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
