// What the app asked a model to do: a signature and its input shapes.

#ifndef OPSCOPE_ANALYSIS_MODEL_WORKLOADS_H_
#define OPSCOPE_ANALYSIS_MODEL_WORKLOADS_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "opscope/analysis/model/summary.h"

namespace opscope::analysis {

// An entry subgraph, whether it merges input shapes, and if not, those shapes.
using WorkloadKey =
    std::tuple<int32_t, bool, std::vector<std::vector<int32_t>>>;

WorkloadKey WorkloadKeyOf(const report::PlanT& plan);

struct Workload {
  // Empty if no route knew it.
  std::string signature;
  // What tells it from the model's other workloads, such as "decode" or
  // "encode, inputs 1x8". Empty for the only one, unless that has a name.
  std::string label;
  // At least one; they differ in placement, threads or runtime.
  std::vector<const report::PlanT*> plans;
};

// Those with inferences, by entry, and then with the most time first. They
// point into the model.
std::vector<Workload> WorkloadsOf(const report::ModelT& model);

// The shapes that tensors had as a workload ran.
class LiveShapes {
 public:
  // `summary` is of one workload, and must outlive this.
  explicit LiveShapes(const ModelSummary& summary);

  // Null if it is unknown, as it is from a dynamic tensor on, and inside a
  // partition if any shape may not be the declared one.
  const std::vector<int32_t>* Find(int32_t subgraph, int32_t tensor) const;

 private:
  void AddTensors(int32_t subgraph, const report::SubgraphMemoryT& memory);

  const report::ModelT& model_;
  std::map<std::pair<int32_t, int32_t>, const std::vector<int32_t>*> seen_;
  bool is_resized_ = false;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_WORKLOADS_H_
