// Random pipelines, against a model that knows the whole schedule in advance.

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "opscope/tests/support/pipeline_fixture.h"

namespace opscope::test {
namespace {

enum class Style : uint8_t { kPlain, kNesting, kToken, kTask };

struct Node {
  Style style = Style::kPlain;
  std::vector<size_t> inputs;
  bool reuses_another_frames_packet = false;
  uint64_t free_at = 0;
};

// One stage's part in one frame.
struct Turn {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t task_start = 0;
  uint64_t task_end = 0;
  uint64_t emitted = 0;
};

using Step = std::tuple<std::string, uint64_t, uint64_t>;

struct Truth {
  int64_t id = 0;
  uint64_t first = 0;
  // 0 for a frame that is dropped.
  uint64_t latency = 0;
  uint64_t work = 0;
  std::vector<Step> path;
};

class RandomPipeline : public PipelineTest {
 protected:
  void Check(uint64_t seed) {
    random_.seed(seed);
    pipeline_.reset();
    script_.clear();
    age_ = 0;
    latest_.reset();
    MakeGraph();
    const bool is_injected = Pick(2) == 0;
    const uint64_t period = 1 + Pick(60'000);
    // A pool of buffers, each free from some time on; or else timestamps.
    std::vector<uint64_t> buffers(Pick(2) * (1 + Pick(4)));
    std::vector<Truth> truths;
    for (size_t frame = 0; frame < 25; ++frame) {
      Truth truth;
      truth.first = (truths.empty() ? 0 : truths.back().first) + period;
      truth.id = static_cast<int64_t>(buffers.empty() ? truth.first * kUs
                                                      : frame % buffers.size());
      if (!buffers.empty())
        truth.first = std::max(truth.first, buffers[truth.id]);
      if (!is_injected) truth.first = std::max(truth.first, nodes_[0].free_at);
      const uint64_t done = Plan(frame, is_injected, truth);
      if (!buffers.empty()) buffers[truth.id] = done + 1;
      truths.push_back(truth);
    }
    for (const auto& [at, action] : script_) {
      now_ = at;
      threads_[action.first].Do(action.second);
    }
    Compare(truths);
  }

 private:
  static constexpr size_t kMostStages = 6;
  // Each stage has the thread of its number, and these are the others.
  static constexpr size_t kCamera = kMostStages;
  static constexpr size_t kCallback = kMostStages + 1;
  static constexpr size_t kDisplay = kMostStages + 2;

  uint64_t Pick(uint64_t below) { return random_() % below; }
  static std::string Name(size_t node) { return "s" + std::to_string(node); }
  void At(uint64_t time, size_t thread, std::function<void()> action) {
    script_.emplace(time, std::pair(thread, std::move(action)));
  }

  void MakeGraph() {
    nodes_.assign(2 + Pick(kMostStages - 1), {});
    for (size_t i = 0; i < nodes_.size(); ++i) {
      nodes_[i].style = static_cast<Style>(Pick(4));
      nodes_[i].reuses_another_frames_packet = Pick(3) == 0;
      if (i == 0) continue;
      nodes_[i].inputs = {Pick(i)};
      if (const size_t other = Pick(i); other != nodes_[i].inputs[0])
        nodes_[i].inputs.push_back(other);
    }
  }

  // Returns when the last of it is over.
  uint64_t Plan(size_t frame, bool is_injected, Truth& truth) {
    const int64_t id = truth.id;
    if (is_injected) At(truth.first, kCamera, [=] { stream("in").Emit(id); });
    std::vector<Turn> turns(nodes_.size());
    std::vector<std::vector<Step>> paths(nodes_.size());
    uint64_t done = 0;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      // The path to here is that of the input that came last.
      uint64_t ready = truth.first;
      uint64_t handed_on = truth.first;
      for (const size_t input : nodes_[i].inputs) {
        if (turns[input].emitted < ready) continue;
        ready = turns[input].emitted;
        handed_on = std::max(turns[input].end, turns[input].task_end);
        paths[i] = paths[input];
      }
      Turn& turn = turns[i];
      turn.start = std::max(ready, nodes_[i].free_at) +
                   (i > 0 || is_injected ? Pick(2) * Pick(3000) : 0);
      turn.emitted = turn.end = turn.start + 10 + Pick(20'000);
      nodes_[i].free_at =
          nodes_[i].style == Style::kToken ? turn.start : turn.end;
      paths[i].emplace_back(Name(i), turn.start - handed_on,
                            turn.end - turn.start);
      if (nodes_[i].style == Style::kTask) {
        turn.task_start = turn.end + Pick(2000);
        turn.task_end = turn.task_start + 1 + Pick(30'000);
        turn.emitted = turn.task_end + Pick(2000);
        paths[i].emplace_back(Name(i) + " on NPU", turn.task_start - turn.end,
                              turn.task_end - turn.task_start);
      }
      truth.work += turn.end - turn.start + turn.task_end - turn.task_start;
      done = std::max(done, turn.emitted);
      Mark(i, frame, id, is_injected, turn);
    }
    const uint64_t fate = Pick(4);
    const uint64_t any_time = truth.first + 1 + Pick(done - truth.first);
    if (fate <= 1)
      At(any_time, kDisplay, [=] { stage("dropper").Drop(id, "why"); });
    if (fate == 0) return done;
    const Turn& last = turns.back();
    const uint64_t delivered = last.emitted + 1 + Pick(2000);
    At(delivered, kDisplay, [=] {
      stream(Name(nodes_.size() - 1)).Consume(id);
      pipeline().Deliver(id);
    });
    truth.latency = delivered - truth.first;
    truth.path = paths.back();
    truth.path.emplace_back("(delivery)",
                            delivered - std::max(last.end, last.task_end), 0);
    return std::max(done, delivered);
  }

  void Mark(size_t i, size_t frame, int64_t id, bool is_injected,
            const Turn& turn) {
    const Style style = nodes_[i].style;
    const auto consume = [=] {
      if (i == 0 && is_injected) stream("in").Consume(id);
      for (const size_t input : nodes_[i].inputs)
        stream(Name(input)).Consume(id);
      if (!nodes_[i].reuses_another_frames_packet || !latest_ ||
          latest_->frame == frame)
        return;
      stream(Name(0)).Consume(latest_->id);
      age_ += now_ - latest_->at;
    };
    const auto emit = [=] {
      stream(Name(i)).Emit(id);
      if (i == 0) latest_ = {frame, id, now_};
    };
    if (style == Style::kToken) {
      const auto token = std::make_shared<std::optional<WorkToken>>();
      At(turn.start, i, [=] {
        token->emplace(stage(Name(i)), id).Enter();
        consume();
        token->value().Leave();
      });
      return At(turn.end, kCallback, [=] {
        token->value().Enter();
        emit();
        token->reset();
      });
    }
    At(turn.start, i, [=] {
      OpscopeStageBegin(stage(Name(i)).get(), id);
      consume();
    });
    if (style == Style::kNesting) {
      At(turn.start + 2, i,
         [=] { OpscopeStageBegin(stage("helper").get(), id); });
      At(turn.end - 2, i, [=] { OpscopeStageEnd(stage("helper").get()); });
    }
    At(turn.end, i, [=] {
      if (style != Style::kTask) emit();
      OpscopeStageEnd(stage(Name(i)).get());
    });
    if (style != Style::kTask) return;
    At(turn.emitted, kCallback, [=] {
      stage(Name(i)).AddTask("NPU", id, turn.task_start * kUs,
                             turn.task_end * kUs);
      emit();
    });
  }

  void Compare(const std::vector<Truth>& truths) {
    const std::vector<analysis::Frame> frames = analysis::FramesOf(Replay());
    ASSERT_EQ(frames.size(), truths.size());
    // Delivered frames and their latency; dropped ones and their work; ages.
    std::array<uint64_t, 5> expected = {0, 0, 0, 0, age_ * kUs};
    for (size_t i = 0; i < truths.size(); ++i) {
      const Truth& truth = truths[i];
      const size_t at = truth.latency > 0 ? 0 : 2;
      ++expected[at];
      expected[at + 1] += (at == 0 ? truth.latency : truth.work) * kUs;
      EXPECT_EQ(frames[i].id, truth.id);
      EXPECT_EQ(frames[i].latency_ns.value_or(0), truth.latency * kUs);
      EXPECT_EQ(frames[i].wasted_ns, at == 0 ? 0 : truth.work * kUs);
      if (at != 0) continue;
      std::vector<Step> path;
      path.reserve(frames[i].critical_path.size());
      for (const auto& step : frames[i].critical_path)
        path.emplace_back(step.stage, step.wait_ns / kUs, step.run_ns / kUs);
      ASSERT_EQ(path, truth.path) << "frame " << i;
      EXPECT_TRUE(frames[i].is_whole);
    }
    const report::PipelineT& report = Report();
    const report::Tally latency = report::TallyOf(report.end_to_end.get());
    std::array<uint64_t, 5> measured = {latency.count(), latency.total()};
    for (const auto& each : report.stages) {
      for (const auto& drop : each->drops) {
        measured[2] += drop->count;
        measured[3] += drop->wasted_ns;
      }
    }
    for (const auto& each : report.streams)
      measured[4] += report::TallyOf(each->age.get()).total();
    EXPECT_EQ(measured, expected);
    EXPECT_TRUE(report.losses.empty());
  }

  struct Latest {
    size_t frame;
    int64_t id;
    uint64_t at;
  };

  std::mt19937_64 random_{0};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<Node> nodes_;
  std::multimap<uint64_t, std::pair<size_t, std::function<void()>>> script_;
  std::array<Puppet, kDisplay + 1> threads_;
  // The first stage's latest packet, and the sum of its ages when reused.
  std::optional<Latest> latest_;
  uint64_t age_ = 0;
};

TEST_F(RandomPipeline, AgreesWithTheModel) {
  for (uint64_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Check(seed);
  }
}

}  // namespace
}  // namespace opscope::test
