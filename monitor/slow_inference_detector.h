// Gathers the evidence on why an inference was slow. Thread-safe.

#ifndef OPSCOPE_MONITOR_SLOW_INFERENCE_DETECTOR_H_
#define OPSCOPE_MONITOR_SLOW_INFERENCE_DETECTOR_H_

#include <array>
#include <atomic>
#include <cstdint>

#include "opscope/monitor/tags.h"
#include "opscope/platform/clock.h"
#include "opscope/platform/device.h"
#include "opscope/platform/heat.h"
#include "opscope/profiling/evidence.h"
#include "opscope/profiling/plan.h"

namespace opscope::monitor {

class SlowInferenceDetector {
 public:
  // A thread's CPU clock is a system call, and on Android so is its core. A
  // reading is taken to cost the first, and is paid for by the second of
  // inference time.
  static constexpr uint64_t kReadingCostNs = 2000;
  static constexpr uint64_t kNsPerReading = 4'000'000;

  // These two are for the inference's thread. Start returns the time, after any
  // work of its own but before any wait for the core.
  uint64_t Start(bool is_first);
  // Only a success past warm-up can be slow. In a plan that merges shapes, it
  // is compared with its `size_class`. Moves `end_ticks` past any wait for the
  // core. `flags` is a set of profiling::InferenceFlag.
  profiling::Evidence Finish(const profiling::Plan& plan,
                             const profiling::SizeClass* size_class,
                             uint64_t start_ticks, uint64_t& end_ticks,
                             uint32_t flags, bool failed);
  uint64_t ToNs(uint64_t ticks) const { return rate_.ToNs(ticks); }

  // A value from the app holds until it changes, and overrides the system's. A
  // reading of the system's lasts two minutes.
  void SetAppThermal(report::Thermal thermal) { app_thermal_ = thermal; }
  void SetAppKilohertz(int32_t kilohertz) { app_kilohertz_ = kilohertz; }
  void SetSystemHeat(const platform::Heat& heat);
  Tags& tags() { return tags_; }

 private:
  void Judge(const profiling::Plan& plan,
             const profiling::SizeClass* size_class, uint64_t start_ticks,
             uint64_t& end_ticks, uint32_t flags,
             profiling::Evidence& evidence);
  void AddCore(profiling::Evidence& evidence) const;
  void AddCircumstances(uint64_t end_ticks,
                        profiling::Evidence& evidence) const;

  const platform::TickRate rate_ = platform::TickRate::OfThisMachine();
  std::atomic<uint64_t> last_end_ticks_{0};
  std::atomic<report::Thermal> app_thermal_{report::Thermal::Unknown};
  std::atomic<int32_t> app_kilohertz_{-1};
  std::atomic<report::Thermal> thermal_{report::Thermal::Unknown};
  std::atomic<int32_t> millicelsius_{-1};
  std::atomic<int32_t> kilohertz_{-1};
  std::atomic<uint64_t> heat_ticks_{0};
  Tags tags_;
  const platform::CoreClusters clusters_ = platform::FindCoreClusters();
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_SLOW_INFERENCE_DETECTOR_H_
