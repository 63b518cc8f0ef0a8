// A pipeline that tests drive step by step, on a simulated clock.

#ifndef OPSCOPE_TESTS_SUPPORT_PIPELINE_FIXTURE_H_
#define OPSCOPE_TESTS_SUPPORT_PIPELINE_FIXTURE_H_

#include <gtest/gtest.h>
#include <unistd.h>

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "opscope/analysis/model/load.h"
#include "opscope/analysis/trace/frames.h"
#include "opscope/analysis/trace/pipeline_view.h"
#include "opscope/analysis/trace/views.h"
#include "opscope/cc/pipeline.h"

namespace opscope::test {

inline constexpr int64_t kUs = 1000;

// A thread that does as it is told, while the caller waits.
class Puppet {
 public:
  ~Puppet() {
    Do(nullptr);
    thread_.join();
  }

  void Do(const std::function<void()>& action) {
    std::unique_lock lock(mutex_);
    action_ = &action;
    changed_.notify_all();
    changed_.wait(lock, [&] { return action_ == nullptr; });
  }

 private:
  void Obey() {
    std::unique_lock lock(mutex_);
    for (bool more = true; more; changed_.notify_all()) {
      changed_.wait(lock, [&] { return action_ != nullptr; });
      more = static_cast<bool>(*action_);
      if (more) (*action_)();
      action_ = nullptr;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* action_ = nullptr;
  std::thread thread_{[this] { Obey(); }};
};

// On a simulated clock, in microseconds.
class PipelineTest : public ::testing::Test {
 protected:
  PipelineTest() {
    options_.SetClock(
        [](void* now) { return *static_cast<uint64_t*>(now) * kUs; }, &now_);
  }
  ~PipelineTest() override {
    pipeline_.reset();
    std::filesystem::remove_all(folder_);
  }

  Pipeline& pipeline() {
    return pipeline_ ? *pipeline_ : pipeline_.emplace("test", options_);
  }
  Stage stage(const std::string& name) { return pipeline().AddStage(name); }
  Stream stream(const std::string& name) { return pipeline().AddStream(name); }

  void Begin(uint64_t at, const char* name, int64_t frame,
             const char* input = nullptr) {
    now_ = at;
    OpscopeStageBegin(stage(name).get(), frame);
    if (input != nullptr) stream(input).Consume(frame);
  }
  void End(uint64_t at, const char* name,
           const std::vector<std::pair<const char*, int64_t>>& outputs = {}) {
    now_ = at;
    for (const auto& [output, frame] : outputs) stream(output).Emit(frame);
    OpscopeStageEnd(stage(name).get());
  }
  void Inject(uint64_t at, int64_t frame) {
    now_ = at;
    stream("in").Emit(frame);
  }

  const report::PipelineT& Report(Reset reset = Reset::kNo) {
    report_ = analysis::LoadReportBytes(pipeline().Report(reset));
    return *report_.pipelines.at(0);
  }
  analysis::Json Statistics(Reset reset = Reset::kNo) {
    return analysis::PipelineJson(Report(reset));
  }
  analysis::Replay Replay() {
    return analysis::Replay(*Report().captures.at(0));
  }
  analysis::Json Trace(int64_t from = -1, int64_t until = 1'000'000) {
    return JsonOf(TraceView(Replay(), {from * kUs, until * kUs}));
  }
  analysis::Json Log(int64_t from = -1, int64_t until = 1'000'000) {
    return JsonOf(LogView(Replay(), {from * kUs, until * kUs}));
  }

  // Four frames may be in flight, on A (20001) and B (30001) in turn. The
  // merger discards what is older than its last output.
  void RunLimiter(const std::function<void(uint64_t)>& before_each =
                      [](uint64_t) {}) {
    const Stream finished = pipeline().AddBackEdge("finished");
    std::multimap<uint64_t, std::function<void()>> script;
    script.emplace(
        0, [&] { const ScopedWork open(stage("limiter"), ScopedWork::kOpen); });
    for (int64_t k = 1; k <= 6; ++k) {
      script.emplace(5001 * k, [&, k] {
        Inject(now_, k * 10000);
        Begin(now_, "limiter", k * 10000, "in");
        if (k == 6) {
          finished.Consume(10000);
          stage("limiter").Drop(k * 10000, "refused");
        }
        End(now_, "limiter", {{k == 6 ? "refusals" : "admitted", k * 10000}});
      });
    }
    int64_t newest = 0;
    std::map<std::string, Puppet> threads;
    const auto work = [&](const char* worker, int64_t frame, uint64_t from,
                          uint64_t until) {
      Puppet* thread = &threads[worker];
      script.emplace(from, [=] {
        thread->Do([=] { Begin(from, worker, frame, "admitted"); });
      });
      script.emplace(until, [=, &newest] {
        thread->Do([=] { End(until, worker, {{"results", frame}}); });
        Begin(until, "merger", frame, "results");
        frame < newest ? stage("merger").Drop(frame, "late")
                       : pipeline().Deliver(frame);
        newest = std::max(newest, frame);
        finished.Emit(frame);
        End(until, "merger");
      });
    };
    work("A", 10000, 5001, 25002);
    work("B", 20000, 10002, 40003);
    work("A", 30000, 25002, 45003);
    work("B", 40000, 40003, 70004);
    work("A", 50000, 45003, 65004);
    for (const auto& [at, action] : script) {
      before_each(at);
      now_ = at;
      action();
    }
  }

  uint64_t now_ = 0;
  const std::string folder_ =
      ::testing::TempDir() + "opscope traces " + std::to_string(getpid());
  PipelineOptions options_;
  std::optional<Pipeline> pipeline_;
  report::ReportT report_;
};

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_PIPELINE_FIXTURE_H_
