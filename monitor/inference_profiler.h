// Follows one interpreter's callbacks through its inferences, and records them.

#ifndef OPSCOPE_MONITOR_INFERENCE_PROFILER_H_
#define OPSCOPE_MONITOR_INFERENCE_PROFILER_H_

#include <atomic>
#include <cstdint>
#include <string_view>

#include "opscope/delegates/probe.h"
#include "opscope/monitor/event_log.h"
#include "opscope/monitor/inference_counter.h"
#include "opscope/monitor/monitor_state.h"
#include "opscope/platform/clock.h"
#include "opscope/profiling/kernel_sampler.h"
#include "opscope/telemetry/telemetry_profiler.h"

namespace opscope::monitor {

// Callbacks may come from any thread. The one that starts an inference holds
// the inference profiler until it ends, and only the holder touches the
// inference's state. Other threads' inferences are counted without detail.
class InferenceProfiler final : public telemetry::TelemetryProfiler,
                                private delegates::ProbeListener {
 public:
  InferenceProfiler(MonitorState& state, std::string_view runtime_version);
  InferenceProfiler(const InferenceProfiler&) = delete;
  InferenceProfiler& operator=(const InferenceProfiler&) = delete;
  ~InferenceProfiler() override;

  delegates::Probe& probe() { return probe_; }

  // The hot path. In a chain of CPU nodes, a begin only confirms that the next
  // node has come, and an end only stores the cycle counter.
  uint32_t ReportBeginOpInvokeEvent(const char* op_name, int64_t op_idx,
                                    int64_t subgraph_idx) override {
    const uint32_t limit = chain_limit_.load(std::memory_order_relaxed);
    if (limit == kIgnoreNodes) return kIgnoredHandle;
    if (Rarely(!IsHolder())) return Begin(op_name, op_idx, subgraph_idx);
    const uint32_t step = chain_.begun;
    if (Rarely(step >= limit) || Rarely(step != chain_.ended) ||
        Rarely(subgraph_idx != chain_.subgraph) ||
        Rarely(op_idx != chain_.nodes[step])) {
      return Begin(op_name, op_idx, subgraph_idx);
    }
    chain_.begun = step + 1;
    if (crumb_ != nullptr) crumb_->SetNode(op_idx);
    return step;
  }

  void ReportEndOpInvokeEvent(uint32_t event_handle) override {
    if (event_handle == kIgnoredHandle) return;
    if (Rarely(!IsHolder()) || Rarely(event_handle != chain_.ended) ||
        Rarely(event_handle >= chain_.begun)) {
      return End(event_handle);
    }
    uint64_t* const end_ticks = chain_.end_ticks;
    chain_.ended = event_handle + 1;
    if (!Rarely(end_ticks == nullptr))
      end_ticks[event_handle] = platform::Ticks();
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
  // A handle's upper half says what began; its lower half says which.
  static constexpr uint32_t kNodeHandle = 0;
  static constexpr uint32_t kPartitionHandle = 1 << 16;
  static constexpr uint32_t kKernelHandle = 2 << 16;
  static constexpr uint32_t kCountedHandle = 3 << 16;
  static constexpr uint32_t kIgnoredHandle = 4 << 16;
  // A counted partition that is hidden from: this, plus its label's number.
  static constexpr uint32_t kLabelledHandle = 1 << 30;

  // A chain's limit, for the rest of an inference that needs nothing of us.
  static constexpr uint32_t kIgnoreNodes = UINT32_MAX;

  // CPU nodes that follow each other in one subgraph. Its last node, if still
  // open, is not in `depth_` until the chain ends.
  struct Chain {
    uint32_t begun = 0;
    uint32_t ended = 0;
    int64_t subgraph = -1;
    const int32_t* nodes = nullptr;
    // Null unless steps are being timed.
    uint64_t* end_ticks = nullptr;
  };

  // A partition that is running, and may report kernels.
  struct Reporter {
    delegates::SubgraphProfiler* subgraph_profiler = nullptr;
    int32_t node = -1;
    const profiling::Partition* partition = nullptr;
  };

  // Keeps taken branches off the hot path.
  static bool Rarely(bool condition) { return __builtin_expect(condition, 0); }

  bool IsHolder() const {
    return holder_.load(std::memory_order_relaxed) == platform::CurrentThread();
  }

  uint32_t Begin(const char* name, int64_t node, int64_t subgraph);
  uint32_t BeginCounted(const char* name, int64_t node);
  uint32_t BeginStep(int64_t node, int64_t subgraph);
  bool TryBeginChain(const delegates::SubgraphProfiler& subgraph_profiler,
                     int32_t position);
  void LeaveCrumb(int64_t node, int64_t subgraph,
                  const profiling::SubgraphPlacement* placement,
                  int32_t position);
  // Every path but the hot one calls this first.
  void EndChain();
  void End(uint32_t handle);
  void EndStep();

  // For an event that the level asks for, in an inference without detail.
  void CountUntimed();

  bool TryStartInference(int64_t subgraph);
  void FollowPlanChange();
  void OnInvokeStatus(uint32_t code);
  void OnDelegationStatus(uint32_t code);
  void NoteFailure(delegates::SubgraphProfiler& subgraph_profiler,
                   uint32_t code);
  void FinishInference(uint64_t end_ticks, uint32_t code);

  uint32_t BeginKernel(const char* name, int64_t index, int64_t subgraph);
  void EndKernel(uint32_t handle);
  void OnVendorMessage(delegates::SubgraphProfiler& origin,
                       const OpscopeVendorMessage& message) override;
  void OnGpuDelegatePrepared(delegates::SubgraphProfiler& origin) override {
    origin.view().OnGpuDelegatePrepared(origin);
  }
  void OnOutOfMemory() override {
    state_.statistics().CountLoss(profiling::Loss::kOutOfMemory);
  }
  void CheckEventType(const Reporter& reporter, const char* name);
  // Empty if kernels are not wanted now, or nobody can be reporting them.
  Reporter FindReporter(int64_t subgraph);
  void AddKernel(const Reporter& reporter,
                 const profiling::KernelIdentity& identity, uint64_t amount);

  delegates::SubgraphProfiler* ProfilerOf(int64_t subgraph) const {
    return view_ != nullptr ? view_->ProfilerOf(subgraph) : nullptr;
  }

  // The thread whose inference is being followed, or 0.
  std::atomic<uintptr_t> holder_{0};
  // How many nodes the chain may have; anyone may cut it short with 0.
  std::atomic<uint32_t> chain_limit_{0};
  Chain chain_;
  // Null without a client, and between inferences.
  Crumb* crumb_ = nullptr;

  // The rest of the inference's state.
  uint32_t depth_ = 0;
  uint32_t sampled_kernels_ = 0;
  // `buffer_` if steps are being timed, or else null.
  profiling::EventBuffer* step_buffer_ = nullptr;
  profiling::EventBuffer* buffer_ = nullptr;
  delegates::InterpreterView* view_ = nullptr;
  const profiling::Plan* plan_ = nullptr;
  int64_t entry_subgraph_ = -1;
  uint64_t start_ticks_ = 0;
  // Since the last inference's end, which is charged to the one that follows.
  uint64_t own_ticks_ = 0;
  // Where XNNPACK is reporting the open partition's kernels, and since when.
  delegates::SubgraphProfiler* reporting_subgraph_ = nullptr;
  uint64_t reporting_start_ticks_ = 0;
  FailureSite failure_;
  Level level_ = Level::kOff;
  bool sampling_ = false;
  bool start_seen_ = false;
  bool past_warm_up_ = false;
  profiling::KernelSampler sampler_;

  // The thread that last drove the interpreter, as opposed to a delegate's own.
  std::atomic<uintptr_t> driver_{0};
  MonitorState& state_;
  InferenceCounter counter_{state_};
  delegates::Probe probe_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_INFERENCE_PROFILER_H_
