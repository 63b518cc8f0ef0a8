#include "opscope/analysis/model/composites.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "opscope/analysis/model/erase_if.h"

namespace opscope::analysis {
namespace {

class CompositeRollUp {
 public:
  explicit CompositeRollUp(const Costs& costs) : parts_(costs.parts()) {
    for (Cost& cost : parts_) {
      by_subgraph_[cost.subgraph()].push_back(&cost);
      if (BodyOf(cost) >= 0) callers_[BodyOf(cost)].push_back(&cost);
    }
  }

  std::vector<Cost> Run() && {
    for (const auto& [body, callers] : callers_) MoveToCallers(body, 0);
    EraseIf(parts_, [&](const Cost& cost) {
      return callers_.count(cost.subgraph()) > 0;
    });
    std::stable_sort(parts_.begin(), parts_.end(),
                     [](const Cost& a, const Cost& b) { return a.ns > b.ns; });
    return std::move(parts_);
  }

 private:
  // -1 unless it is a composite that the runtime ran itself.
  static int32_t BodyOf(const Cost& cost) {
    return cost.kind == Cost::Kind::kNode ? cost.nodes[0]->node->body : -1;
  }

  void MoveToCallers(int32_t body, int depth) {
    constexpr int kDeepest = 64;  // A monitor follows fewer.
    if (depth > kDeepest || !moved_.insert(body).second) return;
    double body_ns = 0;
    const Cost* heaviest = nullptr;
    for (const Cost* part : by_subgraph_[body]) {
      if (BodyOf(*part) >= 0) MoveToCallers(BodyOf(*part), depth + 1);
      body_ns += part->ns;
      if (heaviest == nullptr || part->ns > heaviest->ns) heaviest = part;
    }
    if (heaviest == nullptr) return;
    double calls = 0;
    for (const Cost* caller : callers_.at(body)) calls += caller->calls;
    for (Cost* caller : callers_.at(body)) {
      caller->ns += body_ns * caller->calls / calls;
      caller->body_partition = heaviest->partition != nullptr
                                   ? heaviest->partition
                                   : heaviest->body_partition;
    }
  }

  std::vector<Cost> parts_;
  // Both are keyed by subgraph.
  std::map<int32_t, std::vector<Cost*>> by_subgraph_;
  std::map<int32_t, std::vector<Cost*>> callers_;
  std::set<int32_t> moved_;
};

}  // namespace

std::vector<Cost> RollUpComposites(const Costs& costs) {
  return CompositeRollUp(costs).Run();
}

}  // namespace opscope::analysis
