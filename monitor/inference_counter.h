// Finds where inferences start and end, without following their steps. This is
// all that can be done when one options object has created several
// interpreters, since a begin may then come from any of them. Thread-safe.

#ifndef OPSCOPE_MONITOR_INFERENCE_COUNTER_H_
#define OPSCOPE_MONITOR_INFERENCE_COUNTER_H_

#include <atomic>
#include <cstdint>

#include "opscope/monitor/inference.h"

namespace opscope::monitor {

class InferenceCounter {
 public:
  explicit InferenceCounter(MonitorState& state) : state_(state) {}

  // Whether this thread is inside an inference that is being counted here.
  bool IsCounting() const { return FindOwn() != nullptr; }

  // An interpreter has been built. A begin does not say whose it is, so the
  // next few inferences stand for its first.
  void ExpectFirstInferences() {
    first_left_ += state_.options().first_inferences();
  }

  void OnBegin();
  void OnEnd();
  // `origin` is null if the status did not come through a subgraph profiler.
  void OnInvokeStatus(delegates::SubgraphProfiler* origin, uint32_t code,
                      uint64_t end_ticks);

  // For a ForkHandler: a new thread may get the identity of one that is gone.
  void ForgetOtherThreads();

 private:
  // One thread's inference in flight.
  struct Slot {
    explicit Slot(MonitorState& state) : inference(state) {}

    // 0 while it is free.
    std::atomic<uintptr_t> thread{0};
    Inference inference;
    // The nodes that have begun and not ended.
    uint64_t depth = 0;
  };

  Slot* FindOwn() const {
    return slots_.Find([](const Slot& slot) {
      return slot.thread.load(std::memory_order_relaxed) ==
             platform::CurrentThread();
    });
  }
  // Null for want of memory.
  Slot* Claim();

  MonitorState& state_;
  profiling::AppendOnlyList<Slot> slots_{UINT32_MAX};
  std::atomic<int32_t> first_left_{0};
  // A begin found no slot, so the next one may not be an inference's first.
  std::atomic<bool> has_missed_a_begin_{false};
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_INFERENCE_COUNTER_H_
