// Sorts one attachment's callbacks: whose they are, and who records them.

#ifndef OPSCOPE_MONITOR_INFERENCE_PROFILER_H_
#define OPSCOPE_MONITOR_INFERENCE_PROFILER_H_

#include <atomic>
#include <cstdint>
#include <string_view>

#include "opscope/delegates/probe.h"
#include "opscope/monitor/inference.h"
#include "opscope/monitor/inference_counter.h"
#include "opscope/monitor/kernel_recorder.h"
#include "opscope/monitor/step_recorder.h"
#include "opscope/telemetry/telemetry_profiler.h"

namespace opscope::monitor {

// Callbacks may come from any thread. The one that starts an inference is the
// holder until it ends, and only the holder's steps and kernels are recorded.
// Other threads' inferences are counted without detail.
class InferenceProfiler final : public telemetry::TelemetryProfiler,
                                private delegates::ProbeListener {
 public:
  InferenceProfiler(MonitorState& state, std::string_view runtime_version);
  InferenceProfiler(const InferenceProfiler&) = delete;
  InferenceProfiler& operator=(const InferenceProfiler&) = delete;
  ~InferenceProfiler() override { steps_.Finish(); }

  delegates::Probe& probe() { return probe_; }
  void OnForkInChild() { counter_.ForgetOtherThreads(); }

  uint32_t ReportBeginOpInvokeEvent(const char* op_name, int64_t op_idx,
                                    int64_t subgraph_idx) override {
    const uint32_t limit = steps_.chain_limit().load(std::memory_order_relaxed);
    if (limit == StepRecorder::kIgnoreNodes) return kIgnoredHandle;
    uint32_t handle = 0;
    if (Rarely(!IsHolder()) ||
        !steps_.TryBeginInChain(limit, op_idx, subgraph_idx, handle))
      return Begin(op_name, op_idx, subgraph_idx);
    return handle;
  }
  void ReportEndOpInvokeEvent(uint32_t event_handle) override {
    if (event_handle == kIgnoredHandle) return;
    if (Rarely(!IsHolder()) || !steps_.TryEndInChain(event_handle))
      End(event_handle);
  }
  void ReportOpInvokeEvent(const char* op_name, uint64_t elapsed_time,
                           int64_t op_idx, int64_t subgraph_idx) override;
  void ReportTelemetryEvent(const char* event_name,
                            telemetry::TelemetryStatusCode status) override;
  void ReportTelemetryOpEvent(const char* event_name, int64_t op_idx,
                              int64_t subgraph_idx,
                              telemetry::TelemetryStatusCode status) override;
  void ReportSettings(const char* setting_name,
                      const TfLiteTelemetrySettings* settings) override;

 private:
  void OnVendorMessage(delegates::SubgraphProfiler& origin,
                       const OpscopeVendorMessage& message) override;
  void OnGpuDelegatePrepared(delegates::SubgraphProfiler& origin) override {
    origin.view().OnGpuDelegatePrepared(origin);
  }
  void OnOutOfMemory() override {
    state_.statistics().CountLoss(profiling::Loss::kOutOfMemory);
  }

  bool IsHolder() const {
    return holder_.load(std::memory_order_relaxed) == platform::CurrentThread();
  }
  // Starts an inference, unless this thread may not be the holder.
  bool TryToHold(int64_t subgraph);
  // Whether a delegate's work on this thread belongs to the holder's inference.
  bool AcceptsKernel(int64_t subgraph);

  uint32_t Begin(const char* name, int64_t node, int64_t subgraph);
  uint32_t BeginCounted(const char* name, int64_t node);
  void End(uint32_t handle);
  void OnInvokeStatus(uint32_t code);
  void OnDelegationStatus(uint32_t code);

  // The thread whose inference is being followed, or 0.
  std::atomic<uintptr_t> holder_{0};
  StepRecorder steps_{inference_};
  Inference inference_;
  KernelRecorder kernels_;
  // The thread that last drove the interpreter, as opposed to a delegate's own.
  std::atomic<uintptr_t> driver_{0};
  MonitorState& state_;
  InferenceCounter counter_{state_};
  delegates::Probe probe_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_INFERENCE_PROFILER_H_
