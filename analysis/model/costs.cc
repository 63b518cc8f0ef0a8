#include "opscope/analysis/model/costs.h"

#include <algorithm>

#include "opscope/report/series.h"

namespace opscope::analysis {
namespace {

using report::Tally;
using report::TallyOf;

double Total(const Tally& tally, bool steady) {
  return static_cast<double>(steady ? tally.steady_total() : tally.total());
}

double CountOf(const Tally& tally, bool steady) {
  return static_cast<double>(steady ? tally.steady_count() : tally.count());
}

}  // namespace

Costs::Costs(const ModelSummary& summary)
    : steady_(summary.detailed.steady_count() > 0),
      inferences_(std::max(CountOf(summary.detailed, steady_), 1.0)) {
  double explained_ns = 0;
  for (const NodeSummary& node : summary.nodes) {
    if (node.time == nullptr || CallsOf(*node.time) == 0) continue;
    Cost& cost = parts_.emplace_back();
    cost.ns = NsOf(node.time.get()).value_or(0);
    cost.calls = CallsOf(*node.time);
    cost.type = node.node->type;
    cost.nodes = {&node};
    cost.series = node.time.get();
    explained_ns += cost.ns;
  }
  for (const PartitionSummary& partition : summary.partitions) {
    AddPartition(summary, partition);
    explained_ns += NsOf(partition.time.get()).value_or(0);
  }
  std::stable_sort(parts_.begin(), parts_.end(),
                   [](const Cost& a, const Cost& b) { return a.ns > b.ns; });
  // An inference that is still running has steps, but no duration yet.
  if (summary.total_ns && (summary.detailed.count() > 0 || !parts_.empty())) {
    inference_ns_ =
        std::max(Total(summary.detailed, steady_) / inferences_, explained_ns);
    remainder_ns_ = *inference_ns_ - explained_ns;
  }
}

void Costs::AddPartition(const ModelSummary& summary,
                         const PartitionSummary& partition) {
  const std::optional<double> whole_ns = NsOf(partition.time.get());
  const Tally& sampled = partition.partition.sampled;
  const bool steady = steady_ && sampled.steady_count() > 0;
  // Without a bracket, every run reports its kernels.
  double time_scale = 1 / inferences_;
  double call_scale = 1 / inferences_;
  if (whole_ns) {
    time_scale = *whole_ns / std::max(Total(sampled, steady), 1.0);
    call_scale =
        CallsOf(*partition.time) / std::max(CountOf(sampled, steady), 1.0);
  }
  const size_t first_part = parts_.size();
  double kernels_ns = 0;
  for (const auto& kernel : partition.partition.kernels) {
    const Tally tally = TallyOf(kernel->time.get());
    if (kernel->unit != report::Unit::Nanoseconds ||
        CountOf(tally, steady) == 0) {
      continue;
    }
    Cost& cost = parts_.emplace_back();
    cost.kind = Cost::Kind::kKernel;
    cost.ns = Total(tally, steady) * time_scale;
    cost.calls = CountOf(tally, steady) * call_scale;
    cost.type = kernel->name;
    for (const int32_t node : kernel->nodes) {
      cost.nodes.push_back(summary.FindNode(partition.subgraph, node));
    }
    cost.partition = &partition;
    cost.kernel = kernel.get();
    cost.series = kernel->time.get();
    kernels_ns += cost.ns;
  }
  if (!whole_ns || CallsOf(*partition.time) == 0) return;
  const bool has_kernels = parts_.size() > first_part;
  Cost& rest = parts_.emplace_back();
  rest.kind = has_kernels ? Cost::Kind::kPartitionRest : Cost::Kind::kPartition;
  rest.ns = std::max(*whole_ns - kernels_ns, 0.0);
  rest.calls = CallsOf(*partition.time);
  rest.type = partition.partition.delegate;
  rest.partition = &partition;
  rest.series = has_kernels ? nullptr : partition.time.get();
}

std::optional<double> Costs::NsOf(const report::SeriesT* series) const {
  if (series == nullptr) return std::nullopt;
  return Total(TallyOf(series), steady_) / inferences_;
}

std::optional<double> Costs::ShareOf(std::optional<double> ns) const {
  if (!ns || !inference_ns_ || *inference_ns_ <= 0) return std::nullopt;
  return *ns / *inference_ns_;
}

double Costs::CallsOf(const report::SeriesT& series) const {
  return CountOf(TallyOf(&series), steady_) / inferences_;
}

}  // namespace opscope::analysis
