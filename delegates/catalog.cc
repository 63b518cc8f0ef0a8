#include "opscope/delegates/catalog.h"

#include <utility>

#include "opscope/delegates/graph_reader.h"
#include "opscope/delegates/guards.h"
#include "opscope/delegates/partition_map.h"
#include "opscope/report/hash.h"
#include "opscope/report/placement.h"
#include "opscope/runtime/names.h"

namespace opscope::delegates {

using profiling::Graph;
using profiling::Plan;
using profiling::SubgraphPlacement;

Catalog::Catalog(std::string_view expected_delegate)
    : expected_delegate_(expected_delegate) {
  empty_placement_.graph = &empty_graph_;
  report::PlanT unknown;
  unknown.entry_subgraph = -1;
  unknown_plan_ = AddPlan(std::move(unknown), /*placement_key=*/0, {});
}

const Graph* Catalog::InternGraph(const LiveSubgraph& subgraph) {
  const GraphReader reader(subgraph);
  if (reader.node_count() > profiling::kMaxNodesPerSubgraph) return nullptr;
  const uint64_t key = reader.Key();
  if (const Graph* known =
          graphs_.Find([&](const Graph& graph) { return graph.key() == key; })) {
    return known;
  }
  return graphs_.Add([](Graph&, uint32_t) {}, key, reader.Describe());
}

const SubgraphPlacement* Catalog::InternPlacement(const LiveSubgraph& subgraph,
                                                  const Graph& graph) {
  const runtime::Ints plan(subgraph.ExecutionPlan());
  RestoreBrackets(subgraph, plan);
  const uint64_t key = PlacementKey(subgraph, plan, graph);
  if (const SubgraphPlacement* known =
          placements_.Find([&](const SubgraphPlacement& placement) {
            return placement.key == key;
          })) {
    return known;
  }
  return placements_.Add([&](SubgraphPlacement& placement, uint32_t) {
    placement.key = key;
    DescribePlacement(subgraph, plan, graph, placement);
  });
}

const Plan* Catalog::FindPlan(uint64_t key) const {
  return plans_.Find(
      [&](const Plan& plan) { return plan.description.key == key; });
}

const Plan* Catalog::AddPlan(
    report::PlanT description, uint64_t placement_key,
    const std::vector<const SubgraphPlacement*>& placements) {
  return plans_.Add([&](Plan& plan, uint32_t id) {
    plan.id = id;
    plan.placement_key = placement_key;
    const Plan* first = plans_.Find(
        [&](const Plan& other) { return other.placement_key == placement_key; });
    plan.placement_id = first != nullptr ? first->id : id;
    plan.fingerprint = FingerprintOf(placements);
    plan.description = std::move(description);
    plan.subgraphs = std::vector<Plan::Subgraph>(placements.size());
    plan.is_flat_cpu = placements.size() == 1;
    uint32_t steps = 0;
    for (size_t i = 0; i < placements.size(); ++i) {
      plan.subgraphs[i].placement = placements[i];
      plan.subgraphs[i].first_step = steps;
      steps += placements[i]->description.steps.size();
      plan.waits =
          plan.waits || report::HasAccelerator(placements[i]->description);
      for (const auto& step : placements[i]->description.steps) {
        if (!step->partition) continue;
        plan.is_flat_cpu = false;
        if (plan.main_delegate.empty() ||
            plan.main_delegate == runtime::kXnnpackDelegate)
          plan.main_delegate = step->partition->delegate;
        if (!step->partition->bracketed)
          plan.unannounced_delegate = step->partition->delegate;
      }
    }
  });
}

uint64_t FingerprintOf(
    const std::vector<const SubgraphPlacement*>& placements) {
  report::Hasher hash;
  for (const SubgraphPlacement* placement : placements)
    hash.Add(placement->graph->key());
  return hash.value();
}

}  // namespace opscope::delegates
