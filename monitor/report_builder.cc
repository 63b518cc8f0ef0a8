#include "opscope/monitor/report_builder.h"

#include <algorithm>
#include <utility>

#include "opscope/delegates/catalog.h"
#include "opscope/profiling/plan_description.h"
#include "opscope/report/hash.h"
#include "opscope/report/merge.h"

namespace opscope::monitor {

using profiling::SubgraphPlacement;

namespace {

bool IsListed(const report::ModelT& model, size_t subgraph) {
  return std::any_of(model.plans.begin(), model.plans.end(),
                     [&](const auto& plan) {
                       return plan->subgraphs[subgraph]->omitted_steps == 0;
                     });
}

}  // namespace

report::ModelT& ReportBuilder::ModelOf(uint64_t fingerprint) {
  for (const auto& model : report_.models) {
    if (model->fingerprint == fingerprint) return *model;
  }
  report::ModelT model;
  model.name = name_;
  model.version = version_;
  model.fingerprint = fingerprint;
  return report::Append(report_.models, std::move(model));
}

report::ModelT& ReportBuilder::ModelOf(
    const std::vector<const SubgraphPlacement*>& placements) {
  report::ModelT& model = ModelOf(delegates::FingerprintOf(placements));
  if (model.subgraphs.empty()) {
    report::List<report::SubgraphT> subgraphs;
    for (const SubgraphPlacement* placement : placements) {
      report::Append(subgraphs, placement->graph->Describe());
    }
    model.subgraphs = std::move(subgraphs);
  }
  return model;
}

void ReportBuilder::OnPlan(const profiling::Plan& plan,
                           report::PlanT& statistics) {
  std::vector<const SubgraphPlacement*> placements;
  placements.reserve(plan.subgraphs.size());
  for (const auto& subgraph : plan.subgraphs)
    placements.push_back(subgraph.placement);
  report::List<report::PlanT>& plans = ModelOf(placements).plans;
  const auto same =
      std::find_if(plans.begin(), plans.end(),
                   [&](const auto& p) { return p->key == statistics.key; });
  if (same == plans.end()) return report::MergePlan(statistics, plans);
  // Into a copy, so that a failure leaves no part of it to be counted again.
  report::List<report::PlanT> sum;
  report::Append(sum, **same);
  report::MergePlan(statistics, sum);
  *same = std::move(sum[0]);
}

void ReportBuilder::OnEvent(uint64_t fingerprint, const report::EventT& event) {
  report::MergeEvent(event, ModelOf(fingerprint).events);
}

void ReportBuilder::OnLoss(std::string_view reason, uint64_t count) {
  report::AddLoss(reason, count, ModelOf(0).losses);
}

void ReportBuilder::OnBareInferences(uint64_t count, uint64_t failed) {
  report::PlanT unknown;
  unknown.entry_subgraph = -1;
  unknown.inferences = count;
  unknown.failed = failed;
  report::MergePlan(unknown, ModelOf(0).plans);
}

void ReportBuilder::AddIdleInterpreter(
    const std::vector<const SubgraphPlacement*>& placements,
    std::string_view runtime_version, std::string_view expected_delegate) {
  if (placements.empty()) return;
  report::ModelT& model = ModelOf(placements);
  bool lists_any = model.plans.empty();
  report::PlanT plan;
  plan.runtime_version = runtime_version;
  plan.expected_delegate = expected_delegate;
  plan.entry_subgraph = -1;
  report::Hasher key;
  key.Add(runtime_version).Add(expected_delegate);
  for (const SubgraphPlacement* placement : placements) {
    const bool is_listed = !IsListed(model, plan.subgraphs.size());
    lists_any = lists_any || is_listed;
    key.Add(placement->key);
    report::Append(plan.subgraphs, profiling::Describe(*placement, is_listed));
  }
  if (!lists_any) return;
  plan.key = key.value();
  report::Append(model.plans, std::move(plan));
}

void ReportBuilder::Finish() {
  report::ModelT& unknown = ModelOf(0);
  report::List<report::ModelT>& models = report_.models;
  if (models.size() == 1 || (models.size() > 2 && !unknown.plans.empty())) {
    return;
  }
  const auto is_unknown = [&](const auto& m) { return m.get() == &unknown; };
  report::MergeModel(
      unknown, **std::find_if_not(models.begin(), models.end(), is_unknown));
  models.erase(std::find_if(models.begin(), models.end(), is_unknown));
}

}  // namespace opscope::monitor
