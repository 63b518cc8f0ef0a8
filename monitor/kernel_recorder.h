// Records what delegates report from inside an inference's partitions.

#ifndef OPSCOPE_MONITOR_KERNEL_RECORDER_H_
#define OPSCOPE_MONITOR_KERNEL_RECORDER_H_

#include <cstdint>
#include <utility>

#include "opscope/delegates/vendor_kit.h"
#include "opscope/monitor/inference.h"
#include "opscope/profiling/sampler.h"

namespace opscope::monitor {

// It belongs to the inference's thread. End the chain of steps before each
// call.
class KernelRecorder {
 public:
  KernelRecorder(Inference& inference, MonitorState& state)
      : inference_(inference), state_(state) {}

  void OnInferenceStart() {
    sampler_.set_budget(state_.kernel_budget());
    is_sampling_ = inference_.level() == Level::kKernels &&
                   inference_.step_buffer() != nullptr &&
                   sampler_.ShouldSample(inference_.is_landmark());
  }
  void OnInferenceEnd(Inference::Outcome outcome) {
    sampler_.OnInference(outcome.ns,
                         std::exchange(sampled_kernels_, 0) * kKernelCostNs,
                         outcome.was_slow);
  }
  // Whether XNNPACK may report its kernels in this inference.
  bool is_sampling() const { return is_sampling_; }

  // A span of the delegate's.
  uint32_t Begin(const char* name, int64_t index, int64_t subgraph);
  void End(uint32_t handle);
  // Work that is reported afterwards.
  void Add(const char* name, uint64_t microseconds, int64_t index,
           int64_t subgraph);
  void Add(delegates::SubgraphProfiler& origin, const OpscopeVendorWork& work);

  // XNNPACK reports all of a partition's kernels in a row, as its last act.
  // After the first, this is the quick way to add one; if it returns false,
  // call Add.
  bool TryAddToRow(const char* name, uint64_t microseconds, int64_t index,
                   int64_t subgraph);
  // Call on any other event of the interpreter's.
  void EndRow() {
    if (std::exchange(row_subgraph_, nullptr) != nullptr)
      inference_.AddOwnWork(
          platform::Elapsed(row_start_ticks_, platform::Ticks()));
  }

 private:
  // XNNPACK's report and our folding of it in a real model, rounded up from the
  // benchmark.
  static constexpr uint64_t kKernelCostNs = 300;

  // A partition that is running, and may report kernels.
  struct Reporter {
    delegates::SubgraphProfiler* subgraph_profiler = nullptr;
    int32_t node = -1;
    const profiling::Partition* partition = nullptr;
  };

  // Empty if kernels are not wanted now, or nobody can be reporting them.
  Reporter FindReporter(int64_t subgraph);
  void CheckEventType(const Reporter& reporter, const char* name);
  void Record(const Reporter& reporter,
              const profiling::KernelIdentity& identity, uint64_t amount);

  Inference& inference_;
  MonitorState& state_;
  profiling::Sampler sampler_{0};
  // Where XNNPACK's row of kernels is being reported, and since when.
  delegates::SubgraphProfiler* row_subgraph_ = nullptr;
  uint64_t row_start_ticks_ = 0;
  uint32_t sampled_kernels_ = 0;
  bool is_sampling_ = false;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_KERNEL_RECORDER_H_
