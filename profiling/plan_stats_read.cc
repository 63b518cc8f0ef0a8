// A plan's statistics as part of a report. No inference runs this.

#include <algorithm>
#include <utility>

#include "opscope/profiling/kernel_identity.h"
#include "opscope/profiling/plan_stats.h"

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

// The plan's steps and memory, without any statistics.
report::PlanT Describe(const Plan& plan) {
  report::PlanT result = plan.description;
  for (const Plan::Subgraph& subgraph : plan.subgraphs) {
    report::SubgraphPlanT& copy =
        report::Append(result.subgraphs, subgraph.placement->description);
    if (const Plan::Observed* observed = subgraph.observed)
      DescribeMemory(*observed, report::Ensure(copy.memory));
  }
  return result;
}

}  // namespace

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
  conditions_.Read(plan_, result);
  flights_.Read(result);
  for (size_t i = 0; i < subgraphs_.size(); ++i) {
    const SubgraphStats* stats = subgraphs_[i].get();
    for (size_t at = 0; stats != nullptr && at < stats->partitions.size();
         ++at) {
      report::StepT& step = *result.subgraphs[i]->steps[at];
      step.time = stats->steps.Read(at);
      if (step.partition && stats->partitions[at])
        ReadPartition(*stats->partitions[at], *step.partition);
    }
  }
  return result;
}

}  // namespace opscope::profiling
