#include "opscope/monitor/attachment.h"

#include "opscope/profiling/root_profiler.h"

namespace opscope::monitor {

class Attachment::FanOut final : public telemetry::ForwardingProfiler {
 public:
  FanOut() : ForwardingProfiler(&root_) {}

  profiling::RootProfiler& root() { return root_; }

  void ReportTelemetryOpEvent(const char* event_name, int64_t op_idx,
                              int64_t subgraph_idx,
                              telemetry::TelemetryStatusCode status) override {
    if (delegates::SubgraphProfiler::AnswerIdentify(event_name, subgraph_idx))
      return;
    ForwardingProfiler::ReportTelemetryOpEvent(event_name, op_idx, subgraph_idx,
                                               status);
  }

 private:
  profiling::RootProfiler root_{/*reserved_open_events=*/16};
};

Attachment::Attachment(Monitor& monitor, MonitorState& state,
                       std::string_view runtime_version,
                       const std::vector<std::unique_ptr<Profiler>>& guests)
    : struct_(
          telemetry::MakeTfLiteTelemetryProfilerStruct(&inference_profiler_)),
      inference_profiler_(state, runtime_version),
      monitor_(monitor) {
  if (guests.empty()) return;
  fan_out_ = std::make_unique<FanOut>();
  for (const auto& guest : guests) fan_out_->root().AddProfiler(guest.get());
  fan_out_->root().AddProfiler(&inference_profiler_);
  struct_ = telemetry::MakeTfLiteTelemetryProfilerStruct(fan_out_.get());
}

Attachment::~Attachment() = default;

}  // namespace opscope::monitor
