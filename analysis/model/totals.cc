#include "opscope/analysis/model/totals.h"

#include <algorithm>
#include <map>
#include <set>

#include "opscope/analysis/render/describe.h"

namespace opscope::analysis {

std::vector<Owner> OwnersOf(const ModelSummary& summary, const Costs& costs) {
  std::map<std::string, Owner> by_lane;
  const auto add_time = [&](const std::string& lane,
                            const report::SeriesT* series) {
    if (const std::optional<double> ns = costs.NsOf(series)) {
      by_lane[lane].ns = by_lane[lane].ns.value_or(0) + *ns;
    }
  };
  for (const PartitionSummary& partition : summary.partitions) {
    add_time(LaneOf(partition), partition.time.get());
    by_lane[LaneOf(partition)].partitions += partition.active ? 1 : 0;
  }
  for (const NodeSummary& node : summary.nodes) {
    add_time(kCpuLane, node.time.get());
    ++by_lane[LaneOf(summary, node)].nodes;
  }
  std::vector<Owner> owners;
  owners.reserve(by_lane.size());
  for (const auto& [lane, owner] : by_lane)
    owners.emplace_back(owner).lane = lane;
  return owners;
}

std::vector<TypeTotal> TotalsByTypeOf(const std::vector<Cost>& parts) {
  std::map<std::string, TypeTotal> by_type;
  std::set<const NodeSummary*> counted;
  for (const Cost& cost : parts) {
    if (cost.nodes.empty()) {
      by_type[cost.kind == Cost::Kind::kKernel
                  ? "(" + LaneOf(*cost.partition) + " kernels without a node)"
                  : TitleOf(cost)]
          .ns += cost.ns;
      continue;
    }
    TypeTotal& total = by_type[cost.nodes[0]->title()];
    total.ns += cost.ns;
    total.nodes += counted.insert(cost.nodes[0]).second ? 1 : 0;
  }
  std::vector<TypeTotal> totals;
  totals.reserve(by_type.size());
  for (const auto& [type, total] : by_type)
    totals.emplace_back(total).type = type;
  std::stable_sort(totals.begin(), totals.end(),
                   [](const auto& a, const auto& b) { return a.ns > b.ns; });
  return totals;
}

}  // namespace opscope::analysis
