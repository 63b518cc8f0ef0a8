#include "opscope/analysis/diff/figures.h"

#include <algorithm>
#include <cmath>

#include "opscope/analysis/findings/audit.h"
#include "opscope/analysis/memory/usage.h"
#include "opscope/report/series.h"

namespace opscope::analysis {
namespace {

// In the order in which names first come.
void SetFigure(const std::string& name, bool is_baseline,
               std::optional<double> value, std::vector<Figure>& figures) {
  if (!value) return;
  auto figure =
      std::find_if(figures.begin(), figures.end(),
                   [&](const Figure& each) { return each.name == name; });
  if (figure == figures.end()) figure = figures.insert(figure, {name});
  (is_baseline ? figure->baseline : figure->candidate) = value;
}

}  // namespace

std::vector<Figure> LatenciesOf(const WorkloadDiff& diff) {
  const auto typical = [](const std::optional<Typical>& side) {
    return side ? std::optional(side->ns) : std::nullopt;
  };
  const auto percentile = [&](const char* name, auto series, double fraction) {
    return Figure{name,
                  report::Percentile((diff.baseline.*series).get(), fraction),
                  report::Percentile((diff.candidate.*series).get(), fraction)};
  };
  return {{"typical", typical(diff.baseline_typical),
           typical(diff.candidate_typical)},
          percentile("p50", &ModelSummary::latency, 0.5),
          percentile("p90", &ModelSummary::latency, 0.9),
          percentile("p99", &ModelSummary::latency, 0.99),
          percentile("first", &ModelSummary::first, 0.5)};
}

std::vector<Figure> SetUpOf(const ModelPair& models) {
  std::vector<Figure> figures;
  for (const bool is_baseline : {true, false}) {
    const ModelSummary& summary =
        is_baseline ? *models.baseline : *models.candidate;
    const Audit audit(summary, Costs(summary));
    for (const Phase& phase : audit.phases) {
      std::string name = phase.delegation != nullptr
                             ? "applying " + phase.delegation->title()
                             : phase.name;
      if (phase.delegation == nullptr)
        std::replace(name.begin(), name.end(), '_', ' ');
      SetFigure(name, is_baseline, phase.ns, figures);
    }
  }
  return figures;
}

std::vector<Figure> MemoryOf(const ModelPair& models) {
  std::vector<Figure> figures;
  for (const bool is_baseline : {true, false}) {
    const MemoryUsage usage(is_baseline ? *models.baseline : *models.candidate);
    for (const MemoryRow& row : usage.components)
      SetFigure(row.name, is_baseline, row.bytes, figures);
  }
  return figures;
}

std::vector<std::pair<const char*, double>> PartsOf(const WorkloadDiff& diff) {
  const std::optional<double> whole_ns = diff.change_ns();
  if (!whole_ns || diff.blame.operators.empty()) return {};
  const Breakdown& parts = diff.blame.breakdown;
  // Rounded here, so that they still add up when they are shown.
  const double placement = std::round(parts.placement_ns);
  const double graph = std::round(parts.graph_ns);
  const double layers = std::round(parts.layers_ns);
  return {{"placement", placement},
          {"graph", graph},
          {"layers", layers},
          {"unexplained", std::round(*whole_ns) - placement - graph - layers}};
}

}  // namespace opscope::analysis
