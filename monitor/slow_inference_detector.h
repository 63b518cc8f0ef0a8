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
  // These three are for the inference's thread. Start returns the time, after
  // any work of its own but before any wait for the core.
  uint64_t Start();
  // For a success. Only a `steady` one, past warm-up, can be slow. In a plan
  // that merges shapes, it is compared with its `size_class`. Moves `end_ticks`
  // past any wait for the core.
  profiling::Evidence Finish(const profiling::Plan& plan,
                             const profiling::SizeClass* size_class,
                             uint64_t start_ticks, uint64_t& end_ticks,
                             bool steady);
  // The part of that which a failure gets.
  void AddCircumstances(uint64_t end_ticks,
                        profiling::Evidence& evidence) const;

  // A value from the app holds until it changes, and overrides the system's. A
  // reading of the system's lasts two minutes.
  void SetAppThermal(report::Thermal thermal) { app_thermal_ = thermal; }
  void SetAppKilohertz(int32_t kilohertz) { app_kilohertz_ = kilohertz; }
  void SetSystemHeat(const platform::Heat& heat);
  Tags& tags() { return tags_; }

 private:
  const platform::TickRate rate_ = platform::TickRate::OfThisMachine();
  const platform::CoreClusters clusters_ = platform::FindCoreClusters();
  std::atomic<uint64_t> last_end_ticks_{0};
  std::atomic<report::Thermal> app_thermal_{report::Thermal::Unknown};
  std::atomic<int32_t> app_kilohertz_{-1};
  std::atomic<report::Thermal> thermal_{report::Thermal::Unknown};
  std::atomic<int32_t> millicelsius_{-1};
  std::atomic<int32_t> kilohertz_{-1};
  std::atomic<uint64_t> heat_ticks_{0};
  Tags tags_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_SLOW_INFERENCE_DETECTOR_H_
