#include "opscope/profiling/plan_stats.h"

#include <algorithm>
#include <utility>

#include "opscope/profiling/kernel_identity.h"
#include "opscope/profiling/limits.h"

namespace opscope::profiling {
namespace {

void DescribeMemory(const Plan::Observed& observed,
                    report::SubgraphMemoryT& into) {
  const MemoryPlan& memory = observed.memory;
  into.arena_bytes =
      std::max<uint64_t>(memory.arena_bytes, observed.largest_arena_bytes);
  into.persistent_arena_bytes = memory.persistent_arena_bytes;
  const int32_t* shape = memory.dimensions.data();
  for (const MemoryPlan::Tensor& tensor : memory.tensors) {
    report::LiveTensorT& live = report::Append(into.tensors);
    live.index = tensor.index;
    live.type = tensor.type;
    live.shape.assign(shape, shape + tensor.rank);
    shape += tensor.rank;
    live.storage = tensor.storage;
    live.bytes = tensor.bytes;
    live.offset = tensor.offset;
    live.first_step = tensor.first_step;
    live.last_step = tensor.last_step;
  }
}

}  // namespace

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

void PlanStats::ReadPartition(const Partition& partition,
                              report::PartitionT& into) const {
  into.sampled = partition.sampled;
  for (const Kernel& kernel : partition.kernels) {
    auto time = kernel_tables_[kernel.table].Read(kernel.series);
    if (time == nullptr) continue;
    report::Append(into.kernels, KernelIdentity::Decode(kernel.identity)).time =
        std::move(time);
  }
}

report::PlanT PlanStats::Read() const {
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
  conditions_.Read(result);
  flights_.Read(result);
  uint32_t number = 0;
  for (const auto& subgraph : result.subgraphs) {
    for (const auto& step : subgraph->steps) {
      step->time = steps_.Read(number);
      if (step->partition && partitions_[number]) {
        ReadPartition(*partitions_[number], *step->partition);
      }
      ++number;
    }
  }
  return result;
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

report::PlanT Describe(const Plan& plan) {
  report::PlanT result = plan.description;
  for (const Plan::Subgraph& subgraph : plan.subgraphs) {
    report::SubgraphPlanT& copy =
        report::Append(result.subgraphs, subgraph.layout->description);
    if (const Plan::Observed* observed = subgraph.observed)
      DescribeMemory(*observed, report::Ensure(copy.memory));
  }
  return result;
}

}  // namespace opscope::profiling
