// Seeded inferences on a counter that jumps both ways.

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <vector>

#include "opscope/profiling/event_aggregator.h"

namespace opscope::profiling {
namespace {

using Kind = Event::Kind;

constexpr uint32_t kNodes = 4;

class Stream {
 public:
  Stream(uint64_t seed, const Plan& plan) : random_(seed) {
    events_.push_back({reinterpret_cast<uintptr_t>(&plan), 0, 0, Kind::kPlan});
  }

  void AddInference() {
    events_.push_back(
        {Now(), kSteady | kStartSeen | kDetailed, 0, Kind::kInferenceBegin});
    AddSteps(/*depth=*/0);
    events_.push_back({Now(), 0, 0, Kind::kInferenceEnd});
    const Evidence evidence;
    AddPayload(&evidence, sizeof(evidence));
  }

  const std::vector<Event>& events() const { return events_; }
  uint64_t steps() const { return steps_; }

 private:
  // It jumps by up to a day.
  uint64_t Now() {
    const uint64_t jump = random_() >> (16 + random_() % 48);
    if (random_() % 4 != 0) return now_ += 100;
    return now_ = random_() % 2 == 0 ? now_ + jump : now_ - jump;
  }

  void AddPayload(const void* data, size_t bytes) {
    const size_t start = events_.size();
    events_.resize(start + Event::SpaceFor(bytes));
    std::memcpy(&events_[start], data, bytes);
  }

  void AddSteps(int depth) {
    while (depth < 3 && random_() % 3 != 0) {
      if (random_() % 2 == 0) {
        events_.push_back({Now(), static_cast<uint32_t>(random_() % kNodes), 0,
                           Kind::kBegin});
        AddSteps(depth + 1);
        events_.push_back({Now(), 0, 0, Kind::kEnd});
        ++steps_;
        continue;
      }
      events_.push_back({Now(), 0, 0, Kind::kChain});
      events_.push_back({kNodes, kNodes / 2, 0, Kind::kChainEnds});
      const std::array<uint64_t, kNodes> ends = {Now(), Now(), Now(), Now()};
      AddPayload(ends.data(), sizeof(ends));
      steps_ += kNodes;
    }
  }

  std::mt19937_64 random_;
  uint64_t now_ = uint64_t{1} << 60;
  uint64_t steps_ = 0;
  std::vector<Event> events_;
};

TEST(AJumpingClock, LosesNoStepAndKeepsThePartsWithinTheWhole) {
  SubgraphPlacement placement;
  placement.positions = placement.order = {0, 1, 2, 3};
  placement.kinds.assign(kNodes, SubgraphPlacement::kCpuNode);
  Plan plan;
  plan.subgraphs = std::vector<Plan::Subgraph>(1);
  plan.subgraphs[0].placement = &placement;
  plan.subgraphs[0].is_reachable = true;

  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Stream stream(seed, plan);
    for (int i = 0; i < 20; ++i) stream.AddInference();
    Statistics statistics;
    const Statistics::Lease lease = statistics.TryLease(false);
    const std::vector<Event>& events = stream.events();
    EventAggregator(statistics)
        .Fold(events.data(), events.data() + events.size(), lease.shard);

    const report::PlanT read = lease.shard->plans[0]->Read();
    uint64_t steps = 0;
    uint64_t self_ns = 0;
    for (const auto& step : read.subgraphs[0]->steps) {
      steps += report::TallyOf(step->time.get()).count();
      self_ns += report::TallyOf(step->time.get()).total();
    }
    ASSERT_EQ(steps, stream.steps());
    ASSERT_EQ(read.inferences, 20U);
    ASSERT_LE(self_ns, read.total_ns);
    ASSERT_EQ(read.total_ns, read.latency->total);
    ASSERT_LT(read.total_ns, uint64_t{1} << 58);  // Nothing has wrapped around.
  }
}

}  // namespace
}  // namespace opscope::profiling
