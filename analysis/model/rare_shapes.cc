#include "opscope/analysis/model/rare_shapes.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "opscope/report/hash.h"
#include "opscope/report/merge.h"
#include "opscope/report/size_class.h"

namespace opscope::analysis {
namespace {

using report::PlanT;

bool SameStep(const report::StepT& a, const report::StepT& b) {
  if (a.node != b.node || a.unseen != b.unseen || !a.partition != !b.partition)
    return false;
  return !a.partition || (a.partition->delegate == b.partition->delegate &&
                          a.partition->nodes == b.partition->nodes);
}

bool DifferOnlyInShapes(const PlanT& a, const PlanT& b) {
  const auto settings = [](const PlanT& plan) {
    return std::tie(plan.entry_subgraph, plan.threads, plan.xnnpack_threads,
                    plan.blind_spots, plan.runtime_version,
                    plan.expected_delegate);
  };
  const auto same_steps = [](const auto& x, const auto& y) {
    return x->omitted_steps == y->omitted_steps &&
           std::equal(x->steps.begin(), x->steps.end(), y->steps.begin(),
                      y->steps.end(), [](const auto& p, const auto& q) {
                        return SameStep(*p, *q);
                      });
  };
  return settings(a) == settings(b) &&
         std::equal(a.subgraphs.begin(), a.subgraphs.end(), b.subgraphs.begin(),
                    b.subgraphs.end(), same_steps);
}

void KeepOnlyTheSizeClass(PlanT& plan) {
  report::SizeClassT size_class;
  for (const auto& input : std::exchange(plan.inputs, {}))
    size_class.max_elements.push_back(report::MaxElements(input->shape));
  for (const auto& timeline : plan.timelines)
    timeline->max_elements = size_class.max_elements;
  plan.shapes_vary = true;
  // Later reports of the same shape must come here too.
  plan.key = report::Hasher().Add(plan.key).value();
  if (plan.latency == nullptr || plan.latency->steady_count == 0) return;
  report::SeriesT& steady = report::Ensure(size_class.latency) = *plan.latency;
  steady.count = steady.steady_count;
  steady.total = steady.steady_total;
  report::Append(plan.size_classes, std::move(size_class));
}

// `plan` has a key that none of `plans` has.
void AddNewPlan(PlanT& plan, report::List<PlanT>& plans) {
  size_t exact = 0;
  const PlanT* merged = nullptr;
  for (const auto& known : plans) {
    if (plan.entry_subgraph < 0 || !DifferOnlyInShapes(plan, *known)) continue;
    if (known->shapes_vary) merged = known.get();
    exact += known->shapes_vary ? 0 : 1;
  }
  if (!plan.shapes_vary && exact >= kMaxExactShapes) KeepOnlyTheSizeClass(plan);
  if (plan.shapes_vary && merged != nullptr) plan.key = merged->key;
  report::MergePlan(plan, plans);
}

}  // namespace

void AddToSum(report::ReportT& report, report::ReportT& sum) {
  const bool has_events = std::any_of(
      report.pipelines.begin(), report.pipelines.end(),
      [](const auto& pipeline) { return !pipeline->captures.empty(); });
  std::vector<size_t> plans_before;
  plans_before.reserve(sum.models.size());
  for (const auto& model : sum.models)
    plans_before.push_back(model->plans.size());
  report::MergeReport(report, sum);
  for (size_t i = 0; i < plans_before.size() && !has_events; ++i) {
    report::List<PlanT>& plans = sum.models[i]->plans;
    const report::List<PlanT> added(
        std::make_move_iterator(plans.begin() +
                                static_cast<ptrdiff_t>(plans_before[i])),
        std::make_move_iterator(plans.end()));
    plans.resize(plans_before[i]);
    for (const auto& plan : added) AddNewPlan(*plan, plans);
  }
}

}  // namespace opscope::analysis
