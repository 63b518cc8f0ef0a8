#include "opscope/cc/pipeline.h"

#include <gmock/gmock.h>

#include <atomic>
#include <set>
#include <thread>

#include "opscope/analysis/model/load.h"
#include "opscope/analysis/trace/frames.h"
#include "opscope/analysis/trace/pipeline_view.h"
#include "opscope/analysis/trace/views.h"
#include "opscope/tests/support/allocations.h"
#include "opscope/tests/support/pipeline_fixture.h"

namespace opscope::test {
namespace {

using analysis::Json;
using ::testing::ElementsAre;

std::vector<Json> Column(const Json& rows, const char* key) {
  std::vector<Json> values;
  for (const Json& row : rows) values.push_back(row[key]);
  return values;
}

void ExpectSamples(const report::SeriesT* series,
                   const std::vector<uint64_t>& microseconds) {
  report::SeriesT expected;
  for (const uint64_t us : microseconds) report::AddSample(us * kUs, expected);
  ASSERT_NE(series, nullptr);
  EXPECT_EQ(
      std::tie(series->total, series->min, series->max, series->zero_count,
               series->buckets, series->bucket_counts),
      std::tie(expected.total, expected.min, expected.max, expected.zero_count,
               expected.buckets, expected.bucket_counts));
}

TEST_F(PipelineTest, PassThrough) {
  {
    const ScopedWork open(stage("pass"), ScopedWork::kOpen);
  }
  for (int64_t k = 1; k <= 6; ++k) Inject(5001 * k, k * 10000);
  for (int64_t k = 0; k < 6; ++k) {
    Begin(5001 + 20001 * k, "pass", (k + 1) * 10000, "in");
    End(now_ + 20001, "pass", {{"out", (k + 1) * 10000}});
  }
  {
    const ScopedWork close(stage("pass"), ScopedWork::kClose);
  }
  const report::PipelineT& report = Report();
  const std::vector<uint64_t> waits = {0, 15000, 30000, 45000, 60000, 75000};
  ExpectSamples(report.stages[0]->run.get(), std::vector<uint64_t>(6, 20001));
  ExpectSamples(report.stages[0]->input.get(), waits);
  ExpectSamples(report.streams[0]->latency.get(), waits);
  ExpectSamples(report.stages[0]->output.get(),
                {20001, 35001, 50001, 65001, 80001, 95001});
  const Json pass = Statistics()["stages"][0];
  EXPECT_NEAR(pass["rate_hz"], 50.00, 0.005);
  EXPECT_NEAR(pass["fps"], 17.39, 0.005);
  EXPECT_EQ(pass["open_ns"], 0);
  EXPECT_EQ(pass["close_ns"], 0);
}

TEST_F(PipelineTest, ThreeStagesInWindows) {
  Begin(0, "A", 0, "in");
  End(10000, "A", {{"x", 0}, {"y", 0}, {"y", 5}});
  Begin(11000, "B", 0, "x");
  End(21000, "B", {{"p", 0}});
  Begin(16000, "C", 0, "y");
  End(36000, "C", {{"q", 0}});
  Begin(38000, "C", 5, "y");
  End(58000, "C", {{"q", 5}});
  EXPECT_THAT(Column(Trace(), "wait_ns"),
              ElementsAre(nullptr, 1000 * kUs, 6000 * kUs, 28000 * kUs));
  EXPECT_EQ(Trace()[0]["outputs"], "x@0 y@0 y@5");
  EXPECT_THAT(Column(Trace(0, 10000), "finish_ns"), ElementsAre(nullptr));
  EXPECT_THAT(Column(Trace(10000, 48000), "start_ns"),
              ElementsAre(nullptr, 11000 * kUs, 16000 * kUs, 38000 * kUs));
  EXPECT_THAT(Column(Trace(10000, 48000), "finish_ns"),
              ElementsAre(10000 * kUs, 21000 * kUs, 36000 * kUs, nullptr));
  EXPECT_EQ(Trace(0, 48000).size(), 4U);
  EXPECT_EQ(FrameAfter(Replay(), 0), std::nullopt);
  EXPECT_EQ(FrameAfter(Replay(), 10000 * kUs), 1);
  EXPECT_EQ(FrameAfter(Replay(), 48000 * kUs), 6);
}

TEST_F(PipelineTest, AnEmptyTracerHasNoRecords) {
  EXPECT_EQ(Trace().size(), 0U);
  EXPECT_EQ(Replay().base_ns, 0U);
  EXPECT_EQ(Replay().base_frame, 0);
}

TEST_F(PipelineTest, ALimiterReportsBothKindsOfDrop) {
  RunLimiter();
  const Json statistics = Statistics();
  EXPECT_EQ(
      statistics["stages"][0]["drops"],
      Json::parse(
          R"([{"reason": "refused", "count": 1, "skipped": 0, "wasted_ns": 0}])"));
  EXPECT_EQ(
      statistics["stages"][3]["drops"],
      Json::parse(
          R"([{"reason": "late", "count": 1, "skipped": 0, "wasted_ns": 30001000}])"));
  EXPECT_EQ(statistics["losses"].size(), 0U);
  ExpectSamples(Report().end_to_end.get(), {20001, 30001, 30000, 39999});
  // Had the back edge counted, the last frame would have an earlier origin.
  EXPECT_EQ(statistics["stages"][0]["input_latency"]["max_ns"], 0);
  const std::vector<Json> times = Column(Log(25000, 30005), "time_ns");
  EXPECT_EQ(std::set(times.begin(), times.end()),
            (std::set<Json>{25002 * kUs, 25005 * kUs}));

  const Json frames = JsonOf(FramesView(Replay(), {}));
  EXPECT_THAT(Column(frames, "outcome"),
              ElementsAre("delivered", "delivered", "delivered",
                          "dropped by merger: late", "delivered",
                          "dropped by limiter: refused"));
  EXPECT_EQ(frames[4]["critical_path"], "limiter > A > merger");
  EXPECT_EQ(frames[4]["wait_ns"], 19998 * kUs);
}

TEST_F(PipelineTest, TheCriticalPathTakesTheBranchThatCameLast) {
  Begin(0, "source", 1);
  End(10, "source", {{"s", 1}});
  Begin(12, "slow", 1, "s");
  Begin(15, "quick", 1, "s");
  End(20, "quick", {{"q", 1}});
  End(50, "slow", {{"r", 1}});
  Begin(55, "join", 1, "q");
  stream("r").Consume(1);
  End(60, "join");
  now_ = 61;
  pipeline().Deliver(1);
  const Json path = Statistics()["critical_path"];
  EXPECT_THAT(Column(path, "stage"),
              ElementsAre("source", "slow", "join", "(delivery)"));
  EXPECT_THAT(Column(path, "mean_wait_ns"),
              ElementsAre(0, 2 * kUs, 5 * kUs, 1 * kUs));
  EXPECT_THAT(Column(path, "mean_run_ns"),
              ElementsAre(10 * kUs, 38 * kUs, 5 * kUs, 0));
}

TEST_F(PipelineTest, StagesWithoutStreamsStillHaveLatencyAndAPath) {
  Begin(0, "first", 7);
  End(10, "first");
  Begin(30, "second", 7);
  End(35, "second");
  pipeline().Deliver(7);
  EXPECT_EQ(Statistics()["end_to_end"]["max_ns"], 35 * kUs);
  EXPECT_THAT(Column(Statistics()["critical_path"], "mean_wait_ns"),
              ElementsAre(0, 20 * kUs));
}

TEST_F(PipelineTest, AnAcceleratorTaskBringsItsOwnTimes) {
  Begin(1100, "draw", 1);
  pipeline().CalibrateLane("GPU", 901'100 * kUs);
  stage("draw").AddTask("GPU", 1, 901'200 * kUs, 903'200 * kUs);
  End(2100, "draw");
  EXPECT_EQ(Replay().base_ns, 1100U * kUs);
  EXPECT_THAT(Column(Trace(), "start_ns"), ElementsAre(0, 100 * kUs));
  EXPECT_THAT(Column(Trace(), "finish_ns"),
              ElementsAre(1000 * kUs, 2100 * kUs));
  EXPECT_THAT(Column(Log(), "event"),
              ElementsAre("begin", "task_begin", "task_end", "end"));
}

TEST_F(PipelineTest, APauseKeepsWhatSpansItOutOfTheStatistics) {
  Inject(0, 1);
  Begin(1, "work", 1, "in");
  pipeline().Pause();
  Inject(5, 2);
  now_ = 1000;
  pipeline().Resume();
  End(1001, "work");
  pipeline().Deliver(1);
  Begin(1002, "work", 3);
  End(1004, "work");
  const Json statistics = Statistics();
  EXPECT_EQ(statistics["stages"][0]["run"]["total_ns"], 2 * kUs);
  EXPECT_EQ(statistics["streams"][0]["emitted"], 1);
  EXPECT_TRUE(statistics["end_to_end"].is_null());
  EXPECT_GT(statistics["losses"]["interrupted"], 0);
}

TEST_F(PipelineTest, AResetKeepsOpenAndCloseAndAFailedReportKeepsAll) {
  OpscopeStageBeginOpen(stage("work").get());
  End(7, "work");
  Begin(8, "work", 1);
  End(9, "work");
  EXPECT_EQ(pipeline().WriteReport(folder_ + "/absent", Reset::kYes),
            kOpscopeIoError);
  EXPECT_EQ(Log().size(), 4U);
  EXPECT_EQ(Statistics()["stages"][0]["run"]["count"], 1);
  pipeline().Clear();
  EXPECT_EQ(Log().size(), 0U);
  EXPECT_TRUE(Statistics()["stages"][0]["run"].is_null());
  EXPECT_EQ(Statistics()["stages"][0]["open_ns"], 7 * kUs);
}

TEST_F(PipelineTest, TheMaskChoosesEventsAndLeavesStatisticsAlone) {
  pipeline().SetEventMask(kOpscopeEventQueue | kOpscopeEventThrottle);
  Begin(1, "work", 1);
  stream("s").Queue(1, 3);
  stage("work").SetThrottled(true);
  End(5, "work", {{"s", 1}});
  stage("work").SetThrottled(false);
  EXPECT_THAT(Column(Log(), "event"),
              ElementsAre("queue", "throttle", "throttle"));
  EXPECT_EQ(Statistics()["stages"][0]["run"]["count"], 1);
  EXPECT_EQ(Statistics()["stages"][0]["throttled_ns"], 4 * kUs);
  EXPECT_EQ(Statistics()["streams"][0]["max_depth"], 3);
}

TEST_F(PipelineTest, MarksAllocateNothingAndOverwrittenEventsAreCounted) {
  options_.SetEventCapacity(64);
  const Stage work = stage("work");
  const Stream packets = stream("packets");
  {
    const AllocationWatch watch;
    for (int64_t frame = 0; frame < 1000; ++frame) {
      packets.Emit(frame);
      const ScopedWork scope(work, frame);
      packets.Consume(frame);
      work.Drop(frame, "why");
    }
    EXPECT_EQ(watch.count(), 0U);
  }
  EXPECT_EQ(Statistics()["stages"][0]["drops"][0]["count"], 1000);
  EXPECT_GT(Log().size(), 32U);
  EXPECT_EQ(Statistics()["losses"]["overwritten"], 5000 - Log().size());
}

TEST_F(PipelineTest, MisuseAndLimitsAreCounted) {
  End(1, "never begun");
  for (int i = 0; i < 10; ++i)
    OpscopeStageBegin(stage(std::to_string(i)).get(), 1);
  for (int i = 9; i >= 0; --i) OpscopeStageEnd(stage(std::to_string(i)).get());
  for (int i = 0; i < 40; ++i) stage("0").Drop(i, std::to_string(i).c_str());
  const Json statistics = Statistics();
  EXPECT_EQ(statistics["losses"],
            Json::parse(R"({"unbalanced": 1, "too_deep": 2})"));
  EXPECT_EQ(statistics["stages"][1]["drops"].back()["reason"], "other");
  EXPECT_EQ(statistics["stages"][1]["drops"].back()["count"], 9);
  for (int i = 0; i < 254; ++i) stage(std::to_string(i));
  EXPECT_EQ(stage("one too many").get(), nullptr);
  const ScopedWork harmless(Stage(), 1);
  Stream().Emit(1);
}

TEST(Pipeline, WindowsTakenWhileThreadsMarkAddUpToTheWhole) {
  constexpr int64_t kFrames = 20'000;
  constexpr int kThreads = 4;
  Pipeline pipeline("racing");
  const Stage stage = pipeline.AddStage("work");
  std::atomic<int> running{kThreads};
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    threads.emplace_back([&, i] {
      for (int64_t frame = 0; frame < kFrames; ++frame)
        const ScopedWork work(stage, frame * kThreads + i);
      --running;
    });
  }
  uint64_t calls = 0;
  uint64_t events = 0;
  for (bool last = false; !last;) {
    last = running == 0;
    const report::ReportT report =
        analysis::LoadReportBytes(pipeline.Report(Reset::kYes));
    const report::PipelineT& window = *report.pipelines[0];
    calls += report::TallyOf(window.stages[0]->run.get()).count();
    events += window.captures[0]->events.size() +
              (window.losses.empty() ? 0 : window.losses[0]->count);
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(calls, kThreads * kFrames);
  // A writer that stalls for a whole turn of the ring can miscount its chunk.
  EXPECT_NEAR(events, 2.0 * kThreads * kFrames, 1000);
}

}  // namespace
}  // namespace opscope::test
