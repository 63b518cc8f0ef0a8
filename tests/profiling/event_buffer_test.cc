#include "opscope/profiling/event_buffer.h"

#include <gtest/gtest.h>

#include <thread>

#include "opscope/monitor/monitor_state.h"
#include "opscope/monitor/report_builder.h"
#include "opscope/tests/support/allocations.h"

namespace opscope::profiling {
namespace {

// A plan of two nodes, whose statistics can be kept busy.
class EventBufferTest : public ::testing::Test {
 protected:
  EventBufferTest() {
    placement_.positions = placement_.order = {0, 1};
    placement_.kinds.assign(2, SubgraphPlacement::kCpuNode);
    placement_.graph = &graph_;
    plan_ = state_.catalog().AddPlan({/*key=*/1, /*entry_subgraph=*/0},
                                     /*placement_key=*/1, {&placement_});
  }

  EventBuffer& Start() {
    EventBuffer& buffer = *state_.buffers().Borrow();
    buffer.SetPlan(*plan_);
    buffer.BeginInference(platform::Ticks(), kSteady | kStartSeen | kDetailed);
    return buffer;
  }

  static void Leaves(EventBuffer& buffer, int count) {
    for (int i = 0; i < count; ++i) {
      buffer.Begin(0, 1);
      buffer.End();
    }
  }

  static void Finish(EventBuffer& buffer) {
    buffer.EndInference(platform::Ticks(), 0);
    EventBufferPool::GiveBack(buffer);
  }

  template <typename Function>
  void WhileStatisticsAreBusy(Function work) {
    const Statistics::Lease lease = state_.statistics().TryLease(false);
    std::thread(work).join();
  }

  const report::PlanT& Take() {
    state_.buffers().Read(/*reset=*/true, [&](report::ReportT& report) {
      report_ = std::move(report);
      return true;
    });
    monitor::ReportBuilder(state_.catalog(), report_).Finish();
    return *report_.models.at(0)->plans.at(0);
  }

  static report::Tally Step(const report::PlanT& plan, int step) {
    return report::TallyOf(plan.subgraphs[0]->steps[step]->time.get());
  }

  Graph graph_;
  SubgraphPlacement placement_;
  monitor::MonitorState state_{"model", {}};
  const Plan* plan_;
  report::ReportT report_;
};

TEST_F(EventBufferTest, PutsOffAFoldWithoutAllocatingAndLosesNothing) {
  WhileStatisticsAreBusy([&] {
    const test::AllocationWatch watch;
    for (int i = 0; i < 10; ++i) {
      EventBuffer& buffer = Start();
      Leaves(buffer, 5);
      Finish(buffer);
    }
    EXPECT_EQ(watch.count(), 0U);
  });
  const report::PlanT& plan = Take();
  EXPECT_EQ(plan.inferences, 10U);
  EXPECT_EQ(Step(plan, 1).count(), 50U);
}

TEST_F(EventBufferTest, AFullBufferGoesToAnotherShardRatherThanWait) {
  WhileStatisticsAreBusy([&] {
    EventBuffer& buffer = Start();
    Leaves(buffer, 10000);
    Finish(buffer);
  });
  EXPECT_EQ(Step(Take(), 1).count(), 10000U);
  EXPECT_TRUE(report_.models[0]->losses.empty());
}

TEST_F(EventBufferTest, AReaderGetsWaitingInferencesFromABorrowedBuffer) {
  for (int i = 0; i < 3; ++i) Finish(Start());
  EventBuffer& running = Start();
  Leaves(running, 5);
  EXPECT_EQ(Take().inferences, 3U);
  Finish(running);
  const report::PlanT& later = Take();
  EXPECT_EQ(later.inferences, 1U);
  EXPECT_EQ(Step(later, 1).count(), 5U);
}

TEST_F(EventBufferTest, WaitingInferencesOutlastAFoldIntoAnotherShard) {
  for (int i = 0; i < 3; ++i) Finish(Start());
  WhileStatisticsAreBusy([&] {
    EventBuffer& buffer = Start();
    Leaves(buffer, 10000);
    Finish(buffer);
  });
  const report::PlanT& plan = Take();
  EXPECT_EQ(plan.inferences, 4U);
  EXPECT_EQ(plan.timelines.at(0)->kept, report::Kept::Latest);
  EXPECT_TRUE(plan.timelines.at(0)->is_partial) << "it must be the long one";
}

TEST_F(EventBufferTest, AReaderFreesTheStatisticsOfAShardThatItCaused) {
  const auto infer = [&] {
    EventBuffer& buffer = Start();
    Leaves(buffer, 10000);
    Finish(buffer);
  };
  const auto ignore = [](report::ReportT&) { return true; };
  infer();
  const int64_t before = test::HeapBytes();
  state_.statistics().Read(/*reset=*/false,
                           [&](Statistics::Shard&) { infer(); }, ignore);
  EXPECT_LT(test::HeapBytes() - before, 14 << 10)
      << "the least that a plan takes";
  EXPECT_EQ(Step(Take(), 1).count(), 20000U);
}

TEST_F(EventBufferTest, WithoutMemoryForAShardKeptPlusLostEqualsSent) {
  WhileStatisticsAreBusy([&] {
    const test::AllocationWatch no_memory(1, /*persist=*/true);
    EventBuffer& buffer = Start();
    Leaves(buffer, 10000);
    Finish(buffer);
  });
  const report::PlanT& plan = Take();
  EXPECT_EQ(plan.inferences, 1U);
  const report::LossT& loss = *report_.models[0]->losses.at(0);
  EXPECT_EQ(loss.reason, "out_of_memory");
  EXPECT_EQ(Step(plan, 1).count() + loss.count, 10000U);
}

TEST_F(EventBufferTest, AResetInMidInferenceSplitsItsTimeExactly) {
  EventBuffer& buffer = Start();
  buffer.Begin(0, 0);
  Leaves(buffer, 5000);
  const report::PlanT before = Take();
  Leaves(buffer, 5000);
  buffer.End();
  Finish(buffer);
  const report::PlanT& after = Take();

  EXPECT_EQ(before.inferences, 0U);
  EXPECT_EQ(before.total_ns, Step(before, 1).total());
  EXPECT_EQ(after.inferences, 1U);
  EXPECT_GE(after.total_ns, Step(after, 0).total() + Step(after, 1).total());
  EXPECT_EQ(Step(before, 1).count() + Step(after, 1).count(), 10000U);
  EXPECT_EQ(before.total_ns + after.total_ns, after.latency->total);
}

}  // namespace
}  // namespace opscope::profiling
