#include "opscope/profiling/plan_stats.h"

#include <algorithm>

#include "opscope/profiling/kernel_identity.h"
#include "opscope/profiling/limits.h"

namespace opscope::profiling {

PlanStats::PlanStats(const Plan& plan)
    : steps_(plan.step_count),
      whole_(kWholeSeriesCount),
      flights_(plan.node_count),
      plan_(plan),
      partitions_(plan.step_count) {}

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
    // Most delegates have at most one kernel per node, and a large table's
    // pages stay untouched until they are used.
    const size_t unused_nodes =
        plan_.node_count -
        std::min<size_t>(plan_.step_count + kernel_count_, plan_.node_count);
    const size_t size = std::clamp<size_t>(
        std::max<size_t>(unused_nodes + 1, kernel_count_ / 4), 2,
        kMaxKernelsPerPlan);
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

bool PlanStats::AddKernel(uint32_t step, std::string_view identity,
                          uint64_t amount, bool steady, Flight& flight) {
  const Kernel* kernel =
      FindOrAddKernel(report::Ensure(partitions_[step]), identity);
  if (kernel == nullptr) return false;
  if (kernel->id != 0) flight.AddKernel(step, kernel->id, amount);
  kernel_tables_[kernel->table].Add(kernel->series, amount, steady);
  return true;
}

void PlanStats::AddSampledRun(uint32_t step, uint64_t ns, bool steady) {
  Partition& partition = report::Ensure(partitions_[step]);
  partition.sampled = partition.sampled + report::TallyOfOne(ns, steady);
}

void PlanStats::Clear() {
  counts_ = {};
  steps_.Clear();
  whole_.Clear();
  conditions_.Clear();
  flights_.Clear();
  for (SeriesTable& table : kernel_tables_) table.Clear();
  for (const auto& partition : partitions_) {
    if (partition) partition->sampled = {};
  }
}

}  // namespace opscope::profiling
