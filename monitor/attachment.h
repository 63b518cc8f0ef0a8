// What one interpreter is given: a telemetry struct and a probe.

#ifndef OPSCOPE_MONITOR_ATTACHMENT_H_
#define OPSCOPE_MONITOR_ATTACHMENT_H_

#include <memory>
#include <string_view>
#include <vector>

#include "opscope/monitor/inference_profiler.h"

namespace opscope::monitor {

class Monitor;

class Attachment {
 public:
  // `guests` are the app's own profilers, which it borrows.
  Attachment(Monitor& monitor, MonitorState& state,
             std::string_view runtime_version,
             const std::vector<std::unique_ptr<Profiler>>& guests);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment();

  Monitor& monitor() const { return monitor_; }
  TfLiteTelemetryProfilerStruct* telemetry_struct() { return &struct_; }
  delegates::Probe& probe() { return inference_profiler_.probe(); }
  void OnForkInChild() { inference_profiler_.OnForkInChild(); }
  bool has_guests() const { return fan_out_ != nullptr; }

 private:
  class FanOut;

  TfLiteTelemetryProfilerStruct struct_;
  InferenceProfiler inference_profiler_;
  // Null without guests: the struct then calls the inference profiler directly.
  std::unique_ptr<FanOut> fan_out_;
  Monitor& monitor_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_ATTACHMENT_H_
