// The graphs, placements and plans that a monitor has seen, each kept once.

#ifndef OPSCOPE_DELEGATES_CATALOG_H_
#define OPSCOPE_DELEGATES_CATALOG_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/delegates/live_subgraph.h"
#include "opscope/profiling/append_only_list.h"
#include "opscope/profiling/limits.h"
#include "opscope/profiling/plan.h"

namespace opscope::delegates {

// Thread-safe, and never blocks. Finding what is known allocates nothing of
// ours; adding may throw std::bad_alloc. Null means that a limit was reached.
class Catalog {
 public:
  // Every plan notes the accelerator that the app expects, if any.
  explicit Catalog(std::string_view expected_delegate);

  const std::string& expected_delegate() const { return expected_delegate_; }

  const profiling::Graph* InternGraph(const LiveSubgraph& subgraph);

  // Restores the brackets of known delegates first.
  const profiling::SubgraphPlacement* InternPlacement(
      const LiveSubgraph& subgraph, const profiling::Graph& graph);

  const profiling::Plan* FindPlan(uint64_t key) const;
  const profiling::Plan* AddPlan(
      report::PlanT description, uint64_t placement_key,
      const std::vector<const profiling::SubgraphPlacement*>& placements);
  bool has_room_for_plans() const {
    return plans_.size() < profiling::kMaxPlans;
  }
  bool has_room_for_shapes() const {
    return plans_.size() < profiling::kMaxShapePlans;
  }

  // Stands for a subgraph that the probe was not shown.
  const profiling::SubgraphPlacement& empty_placement() const {
    return empty_placement_;
  }
  // Takes the inferences of an interpreter that could not be inspected.
  const profiling::Plan& unknown_plan() const { return *unknown_plan_; }

 private:
  const std::string expected_delegate_;
  profiling::AppendOnlyList<profiling::Graph> graphs_{2 *
                                                      profiling::kMaxSubgraphs};
  profiling::AppendOnlyList<profiling::SubgraphPlacement> placements_{
      8 * profiling::kMaxSubgraphs};
  profiling::AppendOnlyList<profiling::Plan> plans_{profiling::kMaxPlans};
  profiling::Graph empty_graph_;
  profiling::SubgraphPlacement empty_placement_;
  const profiling::Plan* unknown_plan_;
};

// A hash of the placements' graphs; 0 for none.
uint64_t FingerprintOf(
    const std::vector<const profiling::SubgraphPlacement*>& placements);

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_CATALOG_H_
