#include "opscope/analysis/model/effort.h"

#include <functional>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "opscope/report/series.h"

namespace opscope::analysis {
namespace {

using Dimensions = std::vector<int32_t>;

double ElementsIn(const Dimensions& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
}

std::optional<double> BytesAt(const Dimensions* shape,
                              const report::TensorT& tensor) {
  if (shape == nullptr || ElementsIn(tensor.shape) <= 0) return std::nullopt;
  return static_cast<double>(tensor.bytes) * ElementsIn(*shape) /
         ElementsIn(tensor.shape);
}

// 0 without a formula.
double MacsOf(const std::string& type, const Dimensions& input,
              const Dimensions& weights, const Dimensions& output) {
  if (weights.size() < 2 || ElementsIn(weights) <= 0) return 0;
  // Weights have their output channels first, or else last.
  if (type == "FULLY_CONNECTED" || type == "CONV_2D")
    return ElementsIn(output) * ElementsIn(weights) / weights[0];
  if (type == "DEPTHWISE_CONV_2D" || type == "CONV_3D")
    return ElementsIn(output) * ElementsIn(weights) / weights.back();
  if (type == "TRANSPOSE_CONV")
    return ElementsIn(input) * ElementsIn(weights) / weights.back();
  // Either operand may be transposed; the output's columns tell how.
  if (type == "BATCH_MATMUL" && !output.empty() && output.back() > 0) {
    return ElementsIn(output) * weights.back() * weights[weights.size() - 2] /
           output.back();
  }
  return 0;
}

std::optional<Effort> EffortOf(const NodeSummary& summary, double calls,
                               const LiveShapes& shapes) {
  const report::NodeT& node = *summary.node;
  // A transposed convolution's first input is its output's shape.
  const size_t data = node.type == "TRANSPOSE_CONV" ? 2 : 0;
  if (node.inputs.size() < 2 || node.inputs.size() <= data ||
      node.outputs.empty()) {
    return std::nullopt;
  }
  const auto shape_of = [&](int32_t tensor) {
    return tensor < 0 ? nullptr : shapes.Find(summary.subgraph, tensor);
  };
  const Dimensions* input = shape_of(node.inputs[data]);
  const Dimensions* weights = shape_of(node.inputs[1]);
  const Dimensions* output = shape_of(node.outputs[0]);
  if (input == nullptr || weights == nullptr || output == nullptr)
    return std::nullopt;
  Effort effort;
  effort.macs = MacsOf(node.type, *input, *weights, *output) * calls;
  if (effort.macs <= 0) return std::nullopt;
  effort.type = summary.graph->tensors[node.inputs[1]]->type;
  std::vector<int32_t> tensors = node.inputs;
  tensors.push_back(node.outputs[0]);
  for (const int32_t index : tensors) {
    if (index < 0) continue;
    const report::TensorT& tensor = *summary.graph->tensors[index];
    const std::optional<double> bytes = BytesAt(shape_of(index), tensor);
    if (!bytes) return std::nullopt;
    // Weights are not constant if another node dequantises them.
    const bool is_weight = tensor.constant || (node.type != "BATCH_MATMUL" &&
                                               index != node.inputs[data] &&
                                               index != node.outputs[0]);
    (is_weight ? effort.weight_bytes : effort.activation_bytes) +=
        *bytes * calls;
  }
  return effort;
}

}  // namespace

std::map<const Cost*, Effort> EffortsOf(const Costs& costs,
                                        const LiveShapes& shapes) {
  std::map<const Cost*, Effort> efforts;
  std::set<const NodeSummary*> seen;
  for (const Cost& cost : costs.parts()) {
    if (cost.nodes.empty() || !seen.insert(cost.nodes[0]).second) continue;
    if (const auto effort = EffortOf(*cost.nodes[0], cost.calls, shapes))
      efforts[&cost] = *effort;
  }
  return efforts;
}

LanguageFigures LanguageFiguresOf(const ModelSummary& summary,
                                  const LiveShapes& shapes) {
  LanguageFigures figures;
  const report::PlanT* plan = summary.current;
  if (plan == nullptr || plan->entry_subgraph < 0) return figures;
  const std::string_view signature = SignatureOf(*summary.model, *plan);
  if (signature.rfind("prefill", 0) != 0 && signature.rfind("decode", 0) != 0)
    return figures;
  const report::SubgraphT& graph =
      *summary.model->subgraphs[plan->entry_subgraph];
  std::optional<double> positions;
  for (const int32_t index : graph.inputs) {
    const report::TensorT& tensor = *graph.tensors[index];
    const Dimensions* shape = shapes.Find(plan->entry_subgraph, index);
    if (shape == nullptr) return {};
    const auto is = [&](const char* word) {
      return tensor.name.find(word) != std::string::npos;
    };
    if (is("kv_cache")) {
      figures.kv_cache_bytes = figures.kv_cache_bytes.value_or(0) +
                               BytesAt(shape, tensor).value_or(0);
    } else if (is("tokens")) {
      figures.tokens = ElementsIn(*shape);
    } else if (is("input_pos")) {
      positions = ElementsIn(*shape);
    }
  }
  if (!figures.tokens) figures.tokens = positions;
  const auto ns = report::Percentile(summary.latency.get(), 0.5);
  if (figures.tokens && ns && *ns > 0)
    figures.tokens_per_second =
        *figures.tokens * 1e9 / static_cast<double>(*ns);
  return figures;
}

}  // namespace opscope::analysis
