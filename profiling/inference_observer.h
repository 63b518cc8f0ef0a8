// How the pipeline tracer learns of inferences.

#ifndef OPSCOPE_PROFILING_INFERENCE_OBSERVER_H_
#define OPSCOPE_PROFILING_INFERENCE_OBSERVER_H_

#include <atomic>
#include <cstdint>

#include "opscope/profiling/flight_recorder.h"

namespace opscope::profiling {

struct InferenceObserver {
  // An inference has ended on this thread. If the result is true, its operators
  // come to `on_operators` before it returns to the app.
  bool (*on_inference)(uint64_t plan_key, uint64_t start_ticks,
                       uint64_t end_ticks, bool suspended);
  // For any inference, on whichever thread folds it.
  void (*on_operators)(const Flight& flight);
};

// Null until the process has made a pipeline.
inline std::atomic<const InferenceObserver*> inference_observer{nullptr};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_INFERENCE_OBSERVER_H_
