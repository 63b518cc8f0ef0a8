#include <fmt/core.h>

#include <map>

#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/model/error.h"
#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/json.h"
#include "opscope/analysis/render/render.h"

namespace opscope::analysis {
namespace {

// What Model Explorer calls a subgraph.
std::string GraphId(const report::ModelT& model, size_t subgraph) {
  const std::string& name = model.subgraphs[subgraph]->name;
  if (!name.empty()) return ValidUtf8(name);
  return subgraph == 0 ? "main" : fmt::format("subgraph_{}", subgraph);
}

}  // namespace

std::string RenderOverlay(const report::ReportT& report) {
  const std::vector<ModelSummary> summaries = Summarize(report);
  if (summaries.size() != 1) {
    throw Error(
        "--format model-explorer is for one model, and there are {}; choose "
        "with --model",
        summaries.size());
  }
  const Costs costs(summaries[0]);
  std::map<const NodeSummary*, double> times;
  for (const Cost& cost : costs.parts()) {
    if (!cost.nodes.empty()) times[cost.nodes[0]] += cost.ns;
  }
  std::map<const report::SubgraphT*, std::map<std::string, int>> uses;
  for (const NodeSummary& node : summaries[0].nodes)
    ++uses[node.graph][ValidUtf8(node.name())];

  const report::ModelT& model = *summaries[0].model;
  nlohmann::json overlay = nlohmann::json::object();
  for (size_t i = 0; i < model.subgraphs.size(); ++i) {
    overlay[GraphId(model, i)] = {{"name", "microseconds per inference"},
                                  {"results", nlohmann::json::object()},
                                  {"gradient",
                                   {{{"stop", 0}, {"bgColor", "#ffffff"}},
                                    {{"stop", 1}, {"bgColor", "#e8590c"}}}}};
  }
  for (const auto& [node, ns] : times) {
    // Model Explorer finds a node by its output's name, so that must be unique.
    const std::string name = ValidUtf8(node->name());
    if (name.empty() || uses[node->graph][name] > 1) continue;
    overlay[GraphId(model, node->subgraph)]["results"][name] = {
        {"value", std::round(ns) / 1000}};
  }
  return overlay.dump(2, ' ', /*ensure_ascii=*/true) + "\n";
}

}  // namespace opscope::analysis
