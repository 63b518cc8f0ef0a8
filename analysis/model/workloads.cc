#include "opscope/analysis/model/workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

using report::PlanT;
using Shapes = std::vector<std::vector<int32_t>>;

// The converters' name for a model's only signature.
constexpr char kDefaultSignature[] = "serving_default";

Shapes ShapesOf(const PlanT& plan) {
  Shapes shapes;
  shapes.reserve(plan.inputs.size());
  for (const auto& input : plan.inputs) shapes.push_back(input->shape);
  return shapes;
}

uint64_t TotalNsOf(const Workload& workload) {
  uint64_t ns = 0;
  for (const PlanT* plan : workload.plans) ns += plan->total_ns;
  return ns;
}

// A language model has dozens of inputs, so this names only those that differ
// among the entry's workloads.
std::string DescribeInputs(const PlanT& plan,
                           const std::vector<const PlanT*>& siblings) {
  if (plan.shapes_vary) return "other input shapes";
  std::vector<std::string> all;
  std::vector<std::string> differing;
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    all.push_back(FormatShape(plan.inputs[i]->shape));
    if (std::any_of(siblings.begin(), siblings.end(), [&](const PlanT* other) {
          return i < other->inputs.size() &&
                 other->inputs[i]->shape != plan.inputs[i]->shape;
        })) {
      differing.push_back(all.back());
    }
  }
  return fmt::format("inputs {}",
                     fmt::join(differing.empty() ? all : differing, " "));
}

std::string LabelOf(const Workload& workload,
                    const std::vector<Workload>& workloads) {
  const PlanT& plan = *workload.plans[0];
  std::vector<const PlanT*> siblings;
  for (const Workload& other : workloads) {
    if (other.plans[0]->entry_subgraph == plan.entry_subgraph)
      siblings.push_back(other.plans[0]);
  }
  const bool is_only_entry = siblings.size() == workloads.size();
  if (plan.entry_subgraph < 0) return is_only_entry ? "" : "unknown signature";
  std::vector<std::string> parts;
  if (workload.signature.empty()) {
    if (!is_only_entry || plan.entry_subgraph > 0)
      parts.push_back(fmt::format("subgraph {}", plan.entry_subgraph));
  } else if (!is_only_entry || workload.signature != kDefaultSignature) {
    parts.push_back(workload.signature);
  }
  if (siblings.size() > 1) parts.push_back(DescribeInputs(plan, siblings));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

WorkloadKey WorkloadKeyOf(const PlanT& plan) {
  return {plan.entry_subgraph, plan.shapes_vary, ShapesOf(plan)};
}

std::vector<Workload> WorkloadsOf(const report::ModelT& model) {
  std::map<WorkloadKey, Workload> by_key;
  for (const auto& plan : model.plans) {
    // One that is still in its first inference has a time already.
    if (plan->inferences == 0 && plan->total_ns == 0) continue;
    by_key[WorkloadKeyOf(*plan)].plans.push_back(plan.get());
  }
  std::vector<Workload> workloads;
  workloads.reserve(by_key.size());
  for (auto& [key, workload] : by_key) {
    workload.signature = SignatureOf(model, *workload.plans[0]);
    workloads.push_back(std::move(workload));
  }
  std::stable_sort(workloads.begin(), workloads.end(),
                   [](const Workload& a, const Workload& b) {
                     return std::pair(a.plans[0]->entry_subgraph,
                                      TotalNsOf(b)) <
                            std::pair(b.plans[0]->entry_subgraph, TotalNsOf(a));
                   });
  for (Workload& workload : workloads)
    workload.label = LabelOf(workload, workloads);
  return workloads;
}

LiveShapes::LiveShapes(const ModelSummary& summary) : model_(*summary.model) {
  const PlanT* plan = summary.current;
  if (plan == nullptr || plan->entry_subgraph < 0) return;
  is_resized_ = plan->shapes_vary;
  if (is_resized_) return;
  // Only a run that ends shows which tensors are dynamic.
  is_resized_ = plan->failed == plan->inferences;
  const auto& declared = model_.subgraphs[plan->entry_subgraph]->tensors;
  for (const auto& input : plan->inputs) {
    is_resized_ = is_resized_ ||
                  static_cast<size_t>(input->tensor) >= declared.size() ||
                  input->shape != declared[input->tensor]->shape;
    seen_[{plan->entry_subgraph, input->tensor}] = &input->shape;
  }
  for (size_t i = 0; i < plan->subgraphs.size(); ++i) {
    if (plan->subgraphs[i]->memory != nullptr)
      AddTensors(static_cast<int32_t>(i), *plan->subgraphs[i]->memory);
  }
}

void LiveShapes::AddTensors(int32_t subgraph,
                            const report::SubgraphMemoryT& memory) {
  // From the first dynamic tensor on, shapes are only those of the first run.
  const size_t declared = model_.subgraphs[subgraph]->tensors.size();
  int32_t first_varying_step = INT32_MAX;
  for (const auto& tensor : memory.tensors) {
    if (tensor->storage != report::Storage::Dynamic ||
        static_cast<size_t>(tensor->index) >= declared) {
      continue;
    }
    first_varying_step = std::min(first_varying_step, tensor->first_step);
    is_resized_ = true;
  }
  for (const auto& tensor : memory.tensors) {
    if (tensor->first_step < first_varying_step)
      seen_[{subgraph, tensor->index}] = &tensor->shape;
  }
}

const std::vector<int32_t>* LiveShapes::Find(int32_t subgraph,
                                             int32_t tensor) const {
  const auto found = seen_.find({subgraph, tensor});
  if (found != seen_.end()) return found->second;
  const report::TensorT& declared =
      *model_.subgraphs[subgraph]->tensors[tensor];
  return is_resized_ && !declared.constant ? nullptr : &declared.shape;
}

}  // namespace opscope::analysis
