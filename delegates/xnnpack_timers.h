// Once XNNPACK has seen a profiler, it reads the clock after every kernel of
// every run, and has no call to stop that. This turns its private switch off
// for the runs whose kernels nobody reads.
//
// Nothing is written until a trial run has proved where the switch is: it must
// be on, with the time at which that very run started beside it. Until then the
// system does the reading, so a wrong guess cannot fault. Otherwise XNNPACK
// keeps its timers.

#ifndef OPSCOPE_DELEGATES_XNNPACK_TIMERS_H_
#define OPSCOPE_DELEGATES_XNNPACK_TIMERS_H_

#include <cstdint>
#include <string_view>

#include "opscope/runtime/layouts.h"

namespace opscope::delegates {

// For one subgraph's partitions, on the thread that runs them. A `partition` is
// the `user_data` of one of XNNPACK's nodes.
class XnnpackTimers {
 public:
  // For set-up: it asks the dynamic loader. Only the first call does anything.
  void Find(const void* partition, std::string_view runtime_version);

  // Directly before and after the partition's run.
  void Stop(const void* partition);
  void Resume();

 private:
  enum class State : uint8_t { kNew, kOnTrial, kProven, kRefused };

  void StartTrial(const void* partition);

  // A partition holds its runtime in a unique_ptr with this deleter.
  const void* deleter_ = nullptr;
  // Set between Stop and Resume.
  runtime::XnnpackRuntime* running_ = nullptr;
  uint64_t trial_start_ns_ = 0;
  // Which of the partition's words those two are.
  uint8_t deleter_word_ = 0;
  uint8_t runtime_word_ = 0;
  State state_ = State::kNew;
};

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_XNNPACK_TIMERS_H_
