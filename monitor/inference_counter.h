// Counts and times inferences without following their steps. This is all that
// can be done when one options object has created several interpreters, since a
// begin may then come from any of them. State is per thread.

#ifndef OPSCOPE_MONITOR_INFERENCE_COUNTER_H_
#define OPSCOPE_MONITOR_INFERENCE_COUNTER_H_

#include <atomic>
#include <cstdint>

#include "opscope/delegates/subgraph_profiler.h"
#include "opscope/monitor/monitor_state.h"

namespace opscope::monitor {

class InferenceCounter {
 public:
  explicit InferenceCounter(MonitorState& state) : state_(state) {}

  // Whether this thread is inside an inference that is being counted here.
  bool IsCounting() const;

  // An interpreter has been built. A begin does not say whose it is, so the
  // next few inferences stand for its first.
  void ExpectFirstInferences() { first_left_ += state_.first_inferences(); }

  void OnBegin();
  void OnEnd();
  // `origin` is null if the status did not come through a subgraph profiler.
  void OnInvokeStatus(delegates::SubgraphProfiler* origin, uint32_t code,
                      uint64_t end_ticks);

 private:
  Crumb* ClaimCrumb();

  MonitorState& state_;
  std::atomic<int32_t> first_left_{0};
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_INFERENCE_COUNTER_H_
