// Many input shapes and signatures: memory stays bounded, and figures stay
// true.

#include <gmock/gmock.h>

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "opscope/analysis/findings/diagnosis.h"
#include "opscope/analysis/memory/usage.h"
#include "opscope/analysis/model/rare_shapes.h"
#include "opscope/profiling/limits.h"
#include "opscope/report/merge.h"
#include "opscope/report/validate.h"
#include "opscope/tests/support/allocations.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

Monitor MonitorWithBudget(int64_t bytes) {
  MonitorOptions options;
  options.SetMemoryBudget(bytes);
  options.SetWarmUp(0);
  return Monitor("budgeted", options);
}

void RunWithRows(Interpreter& interpreter, int rows, int inferences = 1) {
  interpreter.Resize(0, {rows, 4});
  interpreter.Reset();
  interpreter.Run(inferences);
}

const report::PlanT& MergedPlanOf(const report::ModelT& model) {
  for (const auto& plan : model.plans) {
    if (plan->shapes_vary) return *plan;
  }
  throw std::runtime_error("no plan merges shapes");
}

std::map<uint64_t, uint64_t> CountsBySize(const report::ModelT& model) {
  std::map<uint64_t, uint64_t> counts;
  for (const auto& size_class : MergedPlanOf(model).size_classes)
    counts[size_class->max_elements.at(0)] += size_class->latency->count;
  return counts;
}

// What a monitor adds to the heap of an interpreter that `work` has used.
template <typename Function>
int64_t HeapOfMonitor(const std::string& model, Function work) {
  const auto heap_with = [&](bool is_monitored) {
    const int64_t before = HeapBytes();
    std::optional<Monitor> monitor;
    if (is_monitored) monitor.emplace(model);
    Interpreter interpreter(model, monitor ? monitor->get() : nullptr);
    work(interpreter);
    return HeapBytes() - before;
  };
  heap_with(true);  // For what the process sets up once.
  return heap_with(true) - heap_with(false);
}

TEST(InputShapes, TheBudgetDecidesHowManyAreKeptApart) {
  for (const auto& [budget, plans] : {std::pair(1, 2U), {100 << 20, 20U}}) {
    Monitor monitor = MonitorWithBudget(budget);
    Interpreter interpreter("three", monitor.get());
    for (int rows = 1; rows <= 20; ++rows) RunWithRows(interpreter, rows);
    const Snapshot report(monitor);
    EXPECT_EQ(report->plans.size(), plans);
    EXPECT_EQ(report.Count(0, 2), 20U);
  }
}

TEST(InputShapes, ThoseThatAreMergedKeepTheirLatencyBySize) {
  Monitor monitor = MonitorWithBudget(1);
  Interpreter interpreter("three", monitor.get());
  for (int rows = 1; rows <= 9; ++rows) RunWithRows(interpreter, rows, 2);
  const Snapshot first(monitor, Reset::kYes);
  EXPECT_THAT(CountsBySize(*first->model),
              ElementsAre(Pair(8, 2), Pair(12, 2), Pair(16, 2), Pair(24, 4),
                          Pair(32, 4), Pair(48, 2)));
  const analysis::Json smallest = first.json()["plans"][0]["size_classes"][0];
  EXPECT_EQ(smallest["max_elements"], analysis::Json::array({8}));
  EXPECT_EQ(smallest["count"], 2);
  EXPECT_GT(smallest["p50_ns"], 0);

  RunWithRows(interpreter, 6, 5);
  RunWithRows(interpreter, 100);
  report::ReportT sum = first.report();
  report::ReportT second = Snapshot(monitor).report();
  EXPECT_THAT(CountsBySize(*second.models[0]),
              ElementsAre(Pair(24, 5), Pair(512, 1)));
  report::MergeReport(second, sum);
  EXPECT_EQ(CountsBySize(*sum.models[0])[24], 9U);
}

TEST(InputShapes, ALongInputIsNotSlowBesideShortOnes) {
  Monitor monitor = MonitorWithBudget(1);
  Interpreter interpreter("three", monitor.get());
  for (const int rows : {1, 2}) RunWithRows(interpreter, rows, 10);
  const Snapshot short_ones(monitor, Reset::kYes);
  RunWithRows(interpreter, 1'000'000);
  const Snapshot report(monitor);
  EXPECT_EQ(MergedPlanOf(*report->model).latency->steady_count, 1U);
  EXPECT_EQ(MergedPlanOf(*report->model).outliers->slow, 0U);
}

TEST(InputShapes, PastTheLastSizeClassNoneIsJudgedOrLost) {
  Monitor monitor = MonitorWithBudget(1);
  Interpreter interpreter("three", monitor.get());
  uint64_t inferences = 0;
  for (int rows = 1; rows < 1'000'000; rows = rows * 4 / 3 + 1, ++inferences)
    RunWithRows(interpreter, rows);
  const Snapshot report(monitor);
  const report::PlanT& merged = MergedPlanOf(*report->model);
  EXPECT_EQ(merged.size_classes.size(), profiling::kMaxSizeClassesPerPlan);
  EXPECT_EQ(merged.latency->steady_count, inferences - 1);
  EXPECT_EQ(merged.timelines.at(0)->kept, report::Kept::Latest);
  EXPECT_EQ(merged.timelines.at(0)->pace, report::Pace::Normal);
}

TEST(InputShapes, TheArenaCoversTheLargestOfThoseMerged) {
  const auto arena_after = [](const std::vector<int>& shapes) {
    Monitor monitor = MonitorWithBudget(1);
    Interpreter interpreter("three", monitor.get());
    for (const int rows : shapes) RunWithRows(interpreter, rows);
    return Snapshot(monitor)->arena_bytes.value();
  };
  EXPECT_EQ(arena_after({1, 2, 4096, 3}), arena_after({4096}));
}

TEST(InputShapes, WhatOnlyOneOfThoseMergedShowsIsUnknown) {
  Monitor monitor = MonitorWithBudget(1);
  Interpreter interpreter("three", monitor.get());
  for (const int rows : {1, 2, 4096}) RunWithRows(interpreter, rows);
  const Snapshot report(monitor);
  const analysis::MemoryUsage usage(*report);
  ASSERT_EQ(usage.components.at(1).name, "alive at peak");
  EXPECT_EQ(usage.components[1].bytes, std::nullopt);
}

TEST(InputShapes, AMergedOneAllocatesNothingOnceItsSizeIsKnown) {
  Monitor monitor = MonitorWithBudget(1);
  Interpreter interpreter("three", monitor.get());
  for (const int rows : {1, 100}) RunWithRows(interpreter, rows, 300);
  interpreter.Resize(0, {101, 4});
  interpreter.Reset();
  const AllocationWatch watch;
  interpreter.Run(300);
  EXPECT_EQ(watch.count(), 0U);
}

TEST(InputShapes, AnyNumberStaysWithinTheDefaultBudget) {
  for (const auto& [model, nodes] :
       {std::pair("three", 3), {"chain_1000", 1000}}) {
    const int64_t heap = HeapOfMonitor(model, [](Interpreter& interpreter) {
      for (int rows = 1; rows < 20'000; rows = rows * 4 / 3 + 1)
        RunWithRows(interpreter, rows, 2);
    });
    EXPECT_LE(heap, (256 + 3 * nodes) << 10) << model;
  }
}

TEST(InputShapes, ASumOfReportsKeepsTheFirstExactAndTheRestBySize) {
  report::ReportT sum;
  const auto add_a_launch = [&](const std::vector<int>& shapes) {
    Monitor monitor = MonitorWithBudget(1);
    Interpreter interpreter("three", monitor.get());
    for (const int rows : shapes) RunWithRows(interpreter, rows, 2);
    report::ReportT report = Snapshot(monitor).report();
    analysis::AddToSum(report, sum);
  };
  for (int round = 0; round < 2; ++round) {
    for (int rows = 1; rows <= 32; ++rows) add_a_launch({rows});
  }
  add_a_launch({1, 32});  // The device merges its second shape.
  const report::ModelT& model = *sum.models.at(0);
  EXPECT_EQ(model.plans.size(), analysis::kMaxExactShapes + 1);
  EXPECT_THAT(CountsBySize(model), ElementsAre(Pair(96, 32), Pair(128, 34)));
  EXPECT_EQ(analysis::Summarize(model).nodes.at(2).time->count, 132U);
  EXPECT_EQ(report::FindInconsistency(sum), nullptr);
}

TEST(InputShapes, OneReportStaysWholeInASum) {
  Monitor monitor = MonitorWithBudget(100 << 20);
  Interpreter interpreter("three", monitor.get());
  for (int rows = 1; rows <= 30; ++rows) RunWithRows(interpreter, rows);
  report::ReportT report = Snapshot(monitor).report();
  report::ReportT sum;
  analysis::AddToSum(report, sum);
  EXPECT_EQ(sum.models.at(0)->plans.size(), 30U);
}

TEST(Signatures, AreNamedByTheirMarks) {
  Monitor monitor("signatures");
  Interpreter interpreter("signatures", monitor.get());
  interpreter.Run();
  interpreter.SelectSignature("long");
  interpreter.Reset();
  {
    const ScopedCall call(monitor, "long");
    interpreter.Run();
  }
  RunWithRows(interpreter, 7);  // Unmarked, and another plan.
  std::map<int, std::vector<analysis::Json>> names;
  const analysis::Json plans = Snapshot(monitor).json()["plans"];
  for (const auto& plan : plans)
    names[plan["entry_subgraph"]].push_back(plan["signature"]);
  EXPECT_THAT(names, ElementsAre(Pair(0, ElementsAre(nullptr)),
                                 Pair(1, ElementsAre("long", "long"))));
}

TEST(Signatures, AreEachListedOnceAndAllPlaced) {
  Monitor monitor("twenty_signatures");
  Interpreter interpreter("twenty_signatures", monitor.get());
  for (int number = 0; number < 10; ++number) {
    interpreter.SelectSignature("s" + std::to_string(number));
    interpreter.Reset();
    interpreter.Run(2);
  }
  const Snapshot report(monitor);
  size_t steps = 0;
  for (const auto& plan : report->model->plans) {
    for (const auto& subgraph : plan->subgraphs)
      steps += subgraph->steps.size();
  }
  EXPECT_EQ(steps, 2000U);
  EXPECT_EQ(report->plans.size(), 10U);
  for (const auto& node : report->nodes) {
    ASSERT_EQ(node.placement, analysis::Placement::kCpu);
    ASSERT_EQ(node.time->count, node.subgraph < 10 ? 2U : 0U);
  }
  for (const analysis::KeptInference& kept :
       analysis::KeptInferencesOf(*report)) {
    ASSERT_EQ(kept.slices.size(), 100U);
    EXPECT_EQ(
        kept.slices[0].series,
        kept.plan->subgraphs[kept.plan->entry_subgraph]->steps[0]->time.get());
  }
}

TEST(Signatures, OneOnTheCpuIsNoFallback) {
  MonitorOptions options;
  options.SetExpectedDelegate("xnnpack");
  Monitor monitor("two", options);
  const auto xnnpack = Xnnpack();
  Interpreter interpreter("signature_for_the_cpu", monitor.get(),
                          {xnnpack.get()});
  interpreter.SelectSignature("reset");
  interpreter.Reset();
  interpreter.Run();
  const analysis::Json model = Snapshot(monitor).json();
  EXPECT_EQ(model["audit"]["fallback"], false);
  EXPECT_EQ(model["plans"][0]["description"], "subgraph 1, inputs 1x4, CPU");
}

TEST(Signatures, ListABranchThatHasNotRun) {
  Monitor monitor("loop");
  Interpreter interpreter("loop", monitor.get());
  interpreter.SetInt(0, 0);
  interpreter.Run();
  const Snapshot report(monitor);
  ASSERT_EQ(report->model->plans.size(), 1U);
  EXPECT_EQ(report->current->subgraphs.at(2)->steps.size(), 2U);
}

TEST(Threads, OfXnnpackAreToldFromTheInterpreters) {
  Monitor monitor("three");
  for (const int threads : {1, 2}) {
    const auto xnnpack = Xnnpack(threads);
    Interpreter("three", monitor.get(), {xnnpack.get()}).Run(threads);
  }
  const analysis::Json plans = Snapshot(monitor).json()["plans"];
  const bool tells_how_many =
      Runtime().Find<void()>("TfLiteXNNPackDelegateGetOptions") != nullptr;
  ASSERT_EQ(plans.size(), 2U);
  for (const auto& plan : plans) {
    EXPECT_EQ(plan["xnnpack_threads"], tells_how_many || plan["count"] == 1
                                           ? plan["count"]
                                           : analysis::Json());
    EXPECT_TRUE(plan["threads"].is_null());
  }
}

TEST(Signatures, TakeMemoryOnlyForTheirOwnNodes) {
  const int64_t heap =
      HeapOfMonitor("twenty_signatures", [](Interpreter& interpreter) {
        for (int number = 0; number < 20; ++number) {
          interpreter.SelectSignature("s" + std::to_string(number));
          interpreter.Reset();
          interpreter.Run(5);
        }
      });
  EXPECT_LE(heap, (256 << 10) + 2000 * 1280);
}

}  // namespace
}  // namespace opscope::test
