// Pipelines that are no straight chain. Times are in microseconds.

#include <gmock/gmock.h>

#include "opscope/tests/support/pipeline_fixture.h"

namespace opscope::test {
namespace {

using analysis::Json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class PipelineShapes : public PipelineTest {
 protected:
  void Run(uint64_t from, uint64_t until, const char* name, int64_t frame) {
    Begin(from, name, frame);
    End(until, name);
  }
  void Deliver(uint64_t at, int64_t frame) {
    now_ = at;
    pipeline().Deliver(frame);
  }

  // "stage wait+run" for each step of the mean path.
  std::vector<std::string> Path() {
    std::vector<std::string> steps;
    const Json statistics = Statistics();
    for (const Json& step : statistics["critical_path"]) {
      steps.push_back(
          step["stage"].get<std::string>() + " " +
          std::to_string(step["mean_wait_ns"].get<int64_t>() / kUs) + "+" +
          std::to_string(step["mean_run_ns"].get<int64_t>() / kUs));
    }
    return steps;
  }

  void ExpectLatency(uint64_t frames, uint64_t least, uint64_t most) {
    const Json latency = Statistics()["end_to_end"];
    EXPECT_EQ(latency["count"], frames);
    EXPECT_EQ(latency["min_ns"], least * kUs);
    EXPECT_EQ(latency["max_ns"], most * kUs);
  }

  // The count, the wasted time and the skips of a stage's one reason.
  std::vector<int64_t> DropsOf(const char* name, Reset reset = Reset::kNo) {
    const Json statistics = Statistics(reset);
    for (const Json& each : statistics["stages"]) {
      if (each["name"] != name || each["drops"].empty()) continue;
      const Json& drop = each["drops"][0];
      return {drop["count"].get<int64_t>(),
              drop["wasted_ns"].get<int64_t>() / kUs,
              drop["skipped"].get<int64_t>()};
    }
    return {};
  }
};

TEST_F(PipelineShapes, ANestedStageIsPartOfItsParent) {
  Begin(0, "long", 1);
  Run(1000, 2000, "short", 1);
  End(20'000, "long");
  Deliver(20'000, 1);
  EXPECT_THAT(Path(), ElementsAre("long 0+20000"));
  EXPECT_TRUE(Statistics()["findings"].empty());
}

TEST_F(PipelineShapes, ANestedStageThatHandsTheFrameOnIsOnThePath) {
  Begin(0, "outer", 1);
  Begin(5000, "inner", 1);
  End(6000, "inner", {{"s", 1}});
  End(7000, "outer");
  Begin(8000, "next", 1, "s");
  Deliver(9000, 1);
  End(9500, "next");
  EXPECT_THAT(Path(),
              ElementsAre("outer 0+5000", "inner 0+1000", "next 2000+1000"));
}

TEST_F(PipelineShapes, ADeadEndIsNotThePath) {
  Puppet other;
  for (const char* input : {"s", static_cast<const char*>(nullptr)}) {
    pipeline_.reset();
    Begin(0, "source", 1);
    End(100, "source", {{"s", 1}});
    Begin(100, "long", 1, input);
    other.Do([&] {
      Begin(1100, "dead end", 1, input);
      End(2100, "dead end");
    });
    End(20'100, "long");
    Deliver(20'100, 1);
    EXPECT_THAT(Path(), ElementsAre("source 0+100", "long 0+20000"));
  }
}

TEST_F(PipelineShapes, AnAcceleratorsTaskIsThePathAndIsWasted) {
  enum class Emits : uint8_t { kNever, kAtSubmission, kFromTheCallback };
  for (const Emits emits :
       {Emits::kNever, Emits::kAtSubmission, Emits::kFromTheCallback}) {
    pipeline_.reset();
    for (int64_t frame = 0; frame < 50; ++frame) {
      const uint64_t start = frame * 40'000;
      Begin(start, "submit", frame);
      now_ = start + 1000;
      if (emits == Emits::kAtSubmission) stream("s").Emit(frame);
      End(now_, "submit");
      now_ = start + 31'000;
      stage("submit").AddTask("NPU", frame, (start + 1000) * kUs, now_ * kUs);
      if (emits == Emits::kFromTheCallback) stream("s").Emit(frame);
      if (frame % 2 == 1) {
        stage("render").Drop(frame, "late");
        continue;
      }
      Begin(now_, "render", frame, emits == Emits::kNever ? nullptr : "s");
      End(now_ + 1000, "render");
      Deliver(now_, frame);
    }
    EXPECT_THAT(Path(), ElementsAre("submit 0+1000", "submit on NPU 0+30000",
                                    "render 0+1000"));
    EXPECT_THAT(DropsOf("render"), ElementsAre(25, 775'000, 0));
    const Json findings = Statistics()["findings"];
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_NEAR(findings[0]["share"], 775.0 / 1575, 1e-6);
  }
}

TEST_F(PipelineShapes, AReusedInputHasAnAgeAndAddsNoLatency) {
  for (int64_t frame = 0; frame < 100; ++frame) {
    now_ = frame * 33'000;
    if (frame % 10 == 0) {
      Begin(now_, "detect", frame);
      End(now_ + 5000, "detect", {{"boxes", frame}});
    }
    Begin(now_, "track", frame);
    stream("boxes").Consume(frame - frame % 10);
    End(now_ + 5000, "track", {{"tracks", frame}});
    Deliver(now_, frame);
  }
  ExpectLatency(100, 5000, 10'000);
  const Json boxes = Statistics()["streams"][0];
  EXPECT_EQ(boxes["latency"]["count"], 10);
  EXPECT_EQ(boxes["age"]["count"], 90);
  EXPECT_EQ(boxes["age"]["max_ns"], 292'000 * kUs);
  EXPECT_THAT(Path(), ElementsAre("detect 0+500", "track 0+5000"));
}

TEST_F(PipelineShapes, IdsMayComeRoundAgain) {
  for (const int64_t ids : {1, 4, 300}) {
    pipeline_.reset();
    for (int64_t frame = 0; frame < 1000; ++frame) {
      Inject(frame * 33'000, frame % ids);
      Begin(now_ + 1000, "work", frame % ids, "in");
      End(now_ + 4000, "work");
      frame % 10 == 9 ? stage("work").Drop(frame % ids, "late")
                      : Deliver(now_, frame % ids);
    }
    ExpectLatency(900, 5000, 5000);
    EXPECT_THAT(DropsOf("work"), ElementsAre(100, 400'000, 0));
    EXPECT_THAT(Path(), ElementsAre("work 1000+4000"));
    EXPECT_EQ(analysis::FramesOf(Replay()).size(), 1000U);
    EXPECT_EQ(Statistics()["losses"].size(), 0U);
  }
}

TEST_F(PipelineShapes, AnIdThatComesBackTooSoonIsALoss) {
  Puppet worker;
  Inject(0, 0);
  worker.Do([&] { Begin(1, "work", 0, "in"); });
  stage("watchdog").Drop(0, "late");
  Inject(10, 0);
  worker.Do([&] { End(20, "work"); });
  Deliver(20, 0);
  Inject(30, 0);
  Deliver(35, 0);
  ExpectLatency(1, 5, 5);
  EXPECT_EQ(Statistics()["losses"], Json::parse(R"({"ambiguous": 1})"));
}

TEST_F(PipelineShapes, OneEndOnAnotherThreadSpoilsNoLaterFrame) {
  Begin(0, "load", 0);
  Puppet().Do([&] { End(100, "load"); });
  for (int64_t frame = 1; frame <= 100; ++frame) {
    Inject(frame * 33'000, frame);
    Begin(now_, "work", frame, "in");
    End(now_ + 5000, "work");
    Deliver(now_, frame);
  }
  ExpectLatency(100, 5000, 5000);
  EXPECT_EQ(Statistics()["stages"][1]["output_latency"]["max_ns"], 5000 * kUs);
  EXPECT_THAT(Path(), ElementsAre("work 0+5000"));
  EXPECT_EQ(Statistics()["losses"], Json::parse(R"({"unbalanced": 1})"));
}

TEST_F(PipelineShapes, CoroutinesInterleaveWithTokens) {
  WorkToken first(stage("work"), 1);
  now_ = 10'000;
  WorkToken second(stage("work"), 2);
  now_ = 12'000;
  first.End();
  pipeline().Deliver(1);
  now_ = 22'000;
  Puppet().Do([&] { second.End(); });
  pipeline().Deliver(2);
  ExpectLatency(2, 12'000, 12'000);
  EXPECT_EQ(Statistics()["stages"][0]["run"]["total_ns"], 24'000 * kUs);
  EXPECT_THAT(Path(), ElementsAre("work 0+12000"));
}

TEST_F(PipelineShapes, CoroutinesWithoutTokensAreALossAndNoFigure) {
  Begin(0, "work", 1);
  Begin(10'000, "work", 2);
  End(12'000, "work");
  End(22'000, "work");
  EXPECT_TRUE(Statistics()["stages"][0]["run"].is_null());
  EXPECT_EQ(Statistics()["losses"]["ambiguous"], 1);
}

TEST_F(PipelineShapes, AbandonedTokensGiveWayAndEachEndsOnce) {
  OpscopeStage* work = stage("work").get();
  const uint64_t oldest = OpscopeStageBeginToken(work, 0);
  uint64_t token = 0;
  for (int64_t frame = 1; frame < 1000; ++frame)
    token = OpscopeStageBeginToken(work, frame);
  for (const uint64_t each : {oldest, token, token, uint64_t{0}, UINT64_MAX})
    OpscopeStageEndToken(work, each);
  EXPECT_EQ(Statistics()["stages"][0]["run"]["count"], 1);
  EXPECT_EQ(Statistics()["losses"], Json::parse(R"({"unbalanced": 4})"));
}

TEST_F(PipelineShapes, WorkThatOutlastsItsDropIsAllWasted) {
  Puppet watchdog;
  for (int64_t frame = 0; frame < 10; ++frame) {
    Begin(frame * 100'000, "work", frame);
    now_ += 10'000;
    watchdog.Do([&] { stage("watchdog").Drop(frame, "too slow"); });
    End(now_ + 20'000, "work");
  }
  EXPECT_THAT(DropsOf("watchdog"), ElementsAre(10, 300'000, 0));
  EXPECT_EQ(analysis::FramesOf(Replay()).at(0).wasted_ns, 30'000U * kUs);
}

TEST_F(PipelineShapes, ABranchThatSkipsADisplayedFrameWastesNothing) {
  for (int64_t frame = 0; frame < 50; ++frame) {
    Run(frame * 33'000, frame * 33'000 + 5000, "work", frame);
    if (frame % 2 == 0) stage("recorder").Drop(frame, "off");
    Deliver(now_, frame);
    if (frame % 2 == 1) stage("recorder").Drop(frame, "off");
  }
  ExpectLatency(50, 5000, 5000);
  EXPECT_THAT(DropsOf("recorder"), ElementsAre(0, 0, 50));
  EXPECT_TRUE(Statistics()["findings"].empty());
}

TEST_F(PipelineShapes, ASkipThatAWindowTookForADropIsMadeUpFor) {
  Run(0, 5000, "work", 1);
  stage("recorder").Drop(1, "off");
  EXPECT_THAT(DropsOf("recorder", Reset::kYes), ElementsAre(1, 5000, 0));
  Deliver(6000, 1);
  EXPECT_THAT(DropsOf("recorder", Reset::kYes), ElementsAre(0, 0, 1));
  Run(10'000, 17'000, "work", 2);
  stage("recorder").Drop(2, "off");
  EXPECT_THAT(DropsOf("recorder"), ElementsAre(0, 2000, 0));
}

TEST_F(PipelineShapes, ManyFramesInFlightAreExactOrCounted) {
  constexpr int64_t kFrames = 5000;
  for (const auto& [stride, in_flight] :
       {std::pair<int64_t, int64_t>(100'000'000, 40),
        {33'333'333, 40},
        {1 << 20, 40},
        {1, 1500},
        {100'000'000, 3000}}) {
    pipeline_.reset();
    for (int64_t frame = 0; frame < kFrames + in_flight; ++frame) {
      const uint64_t at = frame * 10'000;
      if (frame < kFrames) Run(at, at + 1000, "first", frame * stride);
      if (frame < in_flight) continue;
      Run(at + 1000, at + 2000, "last", (frame - in_flight) * stride);
      Deliver(now_, (frame - in_flight) * stride);
    }
    const int64_t lost = Statistics()["losses"].value("too_many_frames", 0);
    EXPECT_EQ(lost > 0, in_flight > 2048) << stride;
    ExpectLatency(kFrames - lost, in_flight * 10'000 + 2000,
                  in_flight * 10'000 + 2000);
  }
}

TEST_F(PipelineShapes, WaitsAddUpOverQueues) {
  Run(0, 1000, "a", 1);
  Run(49'500, 50'500, "b", 1);
  Run(99'000, 100'000, "c", 1);
  Deliver(now_, 1);
  EXPECT_THAT(
      Statistics()["findings"][0]["text"].get<std::string>(),
      HasSubstr("97.0% of their way waiting: 48.5 ms for b, 48.5 ms for c"));
}

TEST_F(PipelineShapes, AThrottleThatIsStillOnCountsOnce) {
  stage("work").SetThrottled(true);
  now_ = 700;
  EXPECT_EQ(Statistics()["stages"][0]["throttled_ns"], 700 * kUs);
  EXPECT_EQ(Statistics(Reset::kYes)["stages"][0]["throttled_ns"], 700 * kUs);
  now_ = 1000;
  stage("work").SetThrottled(false);
  EXPECT_EQ(Statistics()["stages"][0]["throttled_ns"], 300 * kUs);
}

}  // namespace
}  // namespace opscope::test
