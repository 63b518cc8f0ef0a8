#include "opscope/analysis/model/costs.h"

#include <gtest/gtest.h>

#include "opscope/analysis/model/composites.h"
#include "opscope/analysis/model/workloads.h"
#include "opscope/report/merge.h"
#include "opscope/report/series.h"
#include "opscope/tests/support/made_reports.h"

namespace opscope::analysis {
namespace {

constexpr uint64_t kLightNs = 27'000;
constexpr uint64_t kHeavyNs = 300'000;
constexpr uint64_t kStallNs = 101'000'000;
constexpr double kBucketError = 0.022;

report::ReportT LightThenHeavy(double slowdown = 1) {
  return test::ChainReport(
      {{"ADD", "light", 8, kLightNs}, {"CONV", "heavy", 8, kHeavyNs}},
      slowdown);
}

// Adds the 101st inference to LightThenHeavy's plan.
void AddInference(uint64_t light_ns, uint64_t remainder_ns,
                  report::PlanT& plan) {
  const auto& steps = plan.subgraphs[0]->steps;
  report::AddSample(light_ns, *steps[0]->time);
  report::AddSample(kHeavyNs, *steps[1]->time);
  report::AddSample(light_ns + kHeavyNs + remainder_ns, *plan.latency);
  ++plan.inferences;
  plan.detailed = report::TallyOf(plan.latency.get());
  plan.total_ns = plan.latency->total;
}

void ExpectOneStallApart(const report::ModelT& model) {
  const ModelSummary summary = Summarize(model);
  const Costs costs(summary);
  ASSERT_EQ(costs.parts().size(), 2);
  EXPECT_EQ(costs.parts()[0].type, "CONV");
  EXPECT_NEAR(costs.parts()[1].ns, kLightNs, kLightNs * kBucketError);
  EXPECT_NEAR(costs.ShareOf(costs.parts()[0].ns).value_or(0), 0.917, 0.02);
  EXPECT_NEAR(costs.stalls_ns(), 1e6, kHeavyNs * kBucketError);
  EXPECT_NEAR(costs.parts()[0].ns + costs.parts()[1].ns +
                  costs.remainder_ns().value_or(0) + costs.stalls_ns(),
              kLightNs + kHeavyNs + 1e6, 1);
}

TEST(Costs, AStallInANodeMovesNoRankAndTheSumHolds) {
  const report::ReportT report = LightThenHeavy();
  AddInference(kLightNs + kStallNs, 0, *report.models[0]->plans[0]);
  ExpectOneStallApart(*report.models[0]);
}

TEST(Costs, AStallBetweenNodesIsNoRemainder) {
  const report::ReportT report = LightThenHeavy();
  AddInference(kLightNs, kStallNs, *report.models[0]->plans[0]);
  ExpectOneStallApart(*report.models[0]);
}

TEST(Costs, ALargerInputIsAWorkloadAndNoStall) {
  const report::ReportT report = LightThenHeavy();
  report::ModelT& model = *report.models[0];
  for (const int32_t size : {1, 1, 1, 50}) {
    model.plans.push_back(std::move(LightThenHeavy(size).models[0]->plans[0]));
    report::Append(model.plans.back()->inputs).shape = {size};
  }
  model.plans.erase(model.plans.begin());
  const ModelSummary all = Summarize(model);
  EXPECT_EQ(Costs(all).stalls_ns(), 0);
  EXPECT_EQ(Costs(all).parts()[0].ns, kHeavyNs * 53 / 4.0);

  const std::vector<Workload> workloads = WorkloadsOf(model);
  ASSERT_EQ(workloads.size(), 2);
  EXPECT_EQ(workloads[0].label, "inputs 50");
  EXPECT_EQ(workloads[1].plans.size(), 3);
  const ModelSummary large = Summarize(model, workloads[0].plans);
  EXPECT_EQ(Costs(large).parts()[0].ns, kHeavyNs * 50.0);
}

// The same times, as the kernels of one partition.
report::PartitionT& MakeKernels(report::PlanT& plan) {
  auto& steps = plan.subgraphs[0]->steps;
  auto whole = std::make_unique<report::StepT>();
  report::PartitionT& partition = report::Ensure(whole->partition);
  for (const auto& step : steps) {
    report::KernelT& kernel = report::Append(partition.kernels);
    kernel.index = step->node;
    kernel.nodes = {step->node};
    kernel.time = std::move(step->time);
  }
  partition.nodes = {0, 1};
  partition.bracketed = true;
  partition.sampled = plan.detailed;
  report::MergeSeries(plan.latency.get(), whole->time);
  steps.clear();
  steps.push_back(std::move(whole));
  return partition;
}

TEST(Costs, AStallInAKernelDoesNotShrinkTheOthers) {
  const report::ReportT report = LightThenHeavy();
  report::PlanT& plan = *report.models[0]->plans[0];
  AddInference(kLightNs + kStallNs, 0, plan);
  MakeKernels(plan);
  const ModelSummary summary = Summarize(*report.models[0]);
  const Costs costs(summary);
  EXPECT_EQ(costs.parts()[0].nodes.at(0)->name(), "heavy");
  EXPECT_NEAR(costs.parts()[0].ns, kHeavyNs, kHeavyNs * kBucketError);
  EXPECT_NEAR(costs.parts()[1].ns, kLightNs, kLightNs * kBucketError);
  EXPECT_EQ(costs.AttributedShare(), 1);
}

TEST(Costs, NeitherDoesTheCostOfReportingKernels) {
  const report::ReportT report = LightThenHeavy();
  report::Tally& sampled = MakeKernels(*report.models[0]->plans[0]).sampled;
  sampled = {sampled.count(), 3 * sampled.total(), sampled.steady_count(),
             3 * sampled.steady_total()};
  const ModelSummary summary = Summarize(*report.models[0]);
  EXPECT_NEAR(Costs(summary).parts()[0].ns, kHeavyNs, kHeavyNs * kBucketError);
}

TEST(Composites, ThatShareABodyShareItsTimeByTheirCalls) {
  const report::ReportT report =
      test::ChainReport({{"A", "once"}, {"A", "thrice"}});
  const report::ReportT body = test::ChainReport({{"B", "body", 8, 4'000'000}});
  report::ModelT& model = *report.models[0];
  model.subgraphs.push_back(std::move(body.models[0]->subgraphs[0]));
  auto& planned = model.plans[0]->subgraphs;
  planned.push_back(std::move(body.models[0]->plans[0]->subgraphs[0]));
  for (const auto& node : model.subgraphs[0]->nodes) node->body = 1;
  const report::SeriesT one_call = *planned[0]->steps[1]->time;
  for (int i = 0; i < 2; ++i)
    report::MergeSeries(&one_call, planned[0]->steps[1]->time);
  const ModelSummary summary = Summarize(model);
  const std::vector<Cost> parts = RollUpComposites(Costs(summary));
  ASSERT_EQ(parts.size(), 2U);
  EXPECT_EQ(parts[0].nodes[0]->name(), "thrice");
  EXPECT_DOUBLE_EQ(parts[0].ns, 3'300'000);
  EXPECT_DOUBLE_EQ(parts[1].ns, 1'100'000);
}

TEST(MachineRates, SurviveASumOnlyIfItsPartsAgree) {
  const auto survives = [](uint64_t other_rate) {
    report::ReportT sum = LightThenHeavy();
    report::ReportT other = LightThenHeavy();
    report::Ensure(sum.models[0]->plans[0]->rates).bytes_per_second = 100;
    if (other_rate > 0)
      report::Ensure(other.models[0]->plans[0]->rates).bytes_per_second =
          other_rate;
    report::MergeReport(other, sum);
    return sum.models[0]->plans.at(0)->rates != nullptr;
  };
  EXPECT_TRUE(survives(110));
  EXPECT_FALSE(survives(200));
  EXPECT_FALSE(survives(0));
}

}  // namespace
}  // namespace opscope::analysis
