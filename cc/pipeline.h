// C++ over <opscope/c/pipeline.h>, which has the rules.

#ifndef OPSCOPE_CC_PIPELINE_H_
#define OPSCOPE_CC_PIPELINE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "opscope/c/pipeline.h"
#include "opscope/cc/monitor.h"

namespace opscope {

class PipelineOptions {
 public:
  OpscopeStatus SetEventCapacity(int32_t events) {
    return OpscopePipelineOptionsSetEventCapacity(get(), events);
  }
  OpscopeStatus SetClock(uint64_t (*now)(void*), void* data) {
    return OpscopePipelineOptionsSetClock(get(), now, data);
  }
  // Empty for a new folder under $TMPDIR.
  OpscopeStatus SetTraceFolder(const std::string& folder) {
    return OpscopePipelineOptionsSetTraceFolder(get(), folder.c_str());
  }
  OpscopeStatus SetRotation(int32_t interval_ms, int32_t writes_per_file,
                            int32_t files) {
    return OpscopePipelineOptionsSetRotation(get(), interval_ms,
                                             writes_per_file, files);
  }

  OpscopePipelineOptions* get() const { return options_.get(); }

 private:
  internal::Handle<OpscopePipelineOptions, OpscopePipelineOptionsDelete>
      options_{OpscopePipelineOptionsCreate()};
};

// These two are handles, to be copied freely while their pipeline lives.
class Stage {
 public:
  explicit Stage(OpscopeStage* stage = nullptr) : stage_(stage) {}

  void SetThrottled(bool throttled) const {
    OpscopeStageSetThrottled(stage_, throttled ? 1 : 0);
  }
  void Drop(int64_t frame, const char* reason) const {
    OpscopeStageDrop(stage_, frame, reason);
  }
  void AddTask(const char* lane, int64_t frame, uint64_t begin_ns,
               uint64_t end_ns) const {
    OpscopeStageAddTask(stage_, lane, frame, begin_ns, end_ns);
  }

  OpscopeStage* get() const { return stage_; }

 private:
  OpscopeStage* stage_;
};

class Stream {
 public:
  explicit Stream(OpscopeStream* stream = nullptr) : stream_(stream) {}

  void Emit(int64_t frame) const { OpscopeStreamEmit(stream_, frame); }
  void Consume(int64_t frame) const { OpscopeStreamConsume(stream_, frame); }
  void Queue(int64_t frame, uint32_t depth) const {
    OpscopeStreamQueue(stream_, frame, depth);
  }

  OpscopeStream* get() const { return stream_; }

 private:
  OpscopeStream* stream_;
};

// Marks a stage's work on a frame, or its opening or closing, while it lives.
class ScopedWork {
 public:
  enum Phase : uint8_t { kOpen, kClose };

  ScopedWork(Stage stage, int64_t frame) : stage_(stage.get()) {
    OpscopeStageBegin(stage_, frame);
  }
  ScopedWork(Stage stage, Phase phase) : stage_(stage.get()) {
    (phase == kOpen ? OpscopeStageBeginOpen : OpscopeStageBeginClose)(stage_);
  }
  ScopedWork(const ScopedWork&) = delete;
  ScopedWork& operator=(const ScopedWork&) = delete;
  ~ScopedWork() { OpscopeStageEnd(stage_); }

 private:
  OpscopeStage* stage_;
};

// A stage's work on a frame that may move between threads. It ends with End, or
// else when it is destroyed.
class WorkToken {
 public:
  WorkToken(Stage stage, int64_t frame)
      : stage_(stage.get()), token_(OpscopeStageBeginToken(stage_, frame)) {}
  WorkToken(WorkToken&& other) noexcept
      : stage_(std::exchange(other.stage_, nullptr)), token_(other.token_) {}
  WorkToken& operator=(WorkToken&&) = delete;
  ~WorkToken() { End(); }

  void Enter() const { OpscopeStageEnterToken(stage_, token_); }
  void Leave() const { OpscopeStageLeaveToken(stage_, token_); }
  void End() { OpscopeStageEndToken(std::exchange(stage_, nullptr), token_); }

 private:
  OpscopeStage* stage_;
  uint64_t token_;
};

class Pipeline {
 public:
  explicit Pipeline(const std::string& name)
      : pipeline_(OpscopePipelineCreate(name.c_str(), nullptr)) {}
  Pipeline(const std::string& name, const PipelineOptions& options)
      : pipeline_(OpscopePipelineCreate(name.c_str(), options.get())) {}

  // False if creation failed. The pipeline is then harmless, and does nothing.
  explicit operator bool() const { return pipeline_ != nullptr; }
  OpscopePipeline* get() const { return pipeline_.get(); }

  Stage AddStage(const std::string& name) {
    return Stage(OpscopePipelineAddStage(get(), name.c_str()));
  }
  Stream AddStream(const std::string& name) {
    return Stream(OpscopePipelineAddStream(get(), name.c_str()));
  }
  Stream AddBackEdge(const std::string& name) {
    return Stream(OpscopePipelineAddBackEdge(get(), name.c_str()));
  }
  OpscopeStatus AddMonitor(const Monitor& monitor) {
    return OpscopePipelineAddMonitor(get(), monitor.get());
  }

  void Deliver(int64_t frame) { OpscopePipelineDeliver(get(), frame); }
  uint64_t Now() const { return OpscopePipelineNow(get()); }
  void CalibrateLane(const char* lane, uint64_t lane_now_ns) {
    OpscopePipelineCalibrateLane(get(), lane, lane_now_ns);
  }

  void Pause() { OpscopePipelinePause(get()); }
  void Resume() { OpscopePipelineResume(get()); }
  OpscopeStatus Clear() { return OpscopePipelineReset(get()); }
  void SetEventMask(uint32_t types) {
    OpscopePipelineSetEventMask(get(), types);
  }
  OpscopeStatus FlushTraceFiles() {
    return OpscopePipelineFlushTraceFiles(get());
  }

  OpscopeStatus WriteReport(const std::string& path, Reset reset = Reset::kNo) {
    return reset == Reset::kYes
               ? OpscopePipelineWriteReportAndReset(get(), path.c_str())
               : OpscopePipelineWriteReport(get(), path.c_str());
  }
  // The bytes of a report file; empty on failure.
  std::string Report(Reset reset = Reset::kNo) {
    return internal::TakeBytes(reset == Reset::kYes
                                   ? OpscopePipelineCreateReportAndReset(get())
                                   : OpscopePipelineCreateReport(get()));
  }

 private:
  internal::Handle<OpscopePipeline, OpscopePipelineDelete> pipeline_;
};

}  // namespace opscope

#endif  // OPSCOPE_CC_PIPELINE_H_
