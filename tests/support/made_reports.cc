#include "opscope/tests/support/made_reports.h"

#include "opscope/report/hash.h"
#include "opscope/report/series.h"

namespace opscope::test {

report::ReportT ChainReport(const std::vector<Layer>& layers, double slowdown) {
  constexpr uint64_t kInferences = 100;
  const auto repeated = [](uint64_t ns) {
    auto series = std::make_unique<report::SeriesT>();
    for (uint64_t i = 0; i < kInferences; ++i) report::AddSample(ns, *series);
    return series;
  };
  report::ReportT report;
  report::ModelT& model = report::Append(report.models);
  model.name = "chain";
  report::SubgraphT& graph = report::Append(model.subgraphs);
  report::PlanT& plan = report::Append(model.plans);
  report::SubgraphPlanT& steps = report::Append(plan.subgraphs);
  report::Append(graph.tensors).name = "input";
  report::Hasher fingerprint;
  uint64_t total_ns = 0;
  for (const Layer& layer : layers) {
    const auto index = static_cast<int32_t>(graph.nodes.size());
    report::TensorT& output = report::Append(graph.tensors);
    output.name = layer.name;
    output.shape = {layer.width};
    report::NodeT& node = report::Append(graph.nodes);
    node.type = layer.type;
    node.inputs = {index};
    node.outputs = {index + 1};
    const auto ns =
        static_cast<uint64_t>(static_cast<double>(layer.ns) * slowdown);
    report::StepT& step = report::Append(steps.steps);
    step.node = index;
    step.time = repeated(ns);
    total_ns += ns;
    fingerprint.Add(layer.type).Add(layer.name).Add(layer.width);
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].weight_columns == 0) continue;
    graph.nodes[i]->inputs.push_back(
        static_cast<int32_t>(graph.tensors.size()));
    report::TensorT& weights = report::Append(graph.tensors);
    weights.constant = true;
    weights.shape = {layers[i].width, layers[i].weight_columns};
    weights.bytes = sizeof(float) * layers[i].width * layers[i].weight_columns;
  }
  model.fingerprint = fingerprint.value();
  plan.inferences = kInferences;
  plan.latency = repeated(total_ns);
  plan.detailed = report::TallyOf(plan.latency.get());
  plan.total_ns = plan.latency->total;
  return report;
}

}  // namespace opscope::test
