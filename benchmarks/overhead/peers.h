// Other ways to time each operator, as telemetry profilers.

#ifndef OPSCOPE_BENCHMARKS_OVERHEAD_PEERS_H_
#define OPSCOPE_BENCHMARKS_OVERHEAD_PEERS_H_

#include <cstdint>
#include <memory>

#include "opscope/telemetry/telemetry_profiler.h"

namespace opscope::benchmarks {

// Its callbacks do nothing.
class EmptyProfiler : public telemetry::TelemetryProfiler {
 public:
  uint32_t ReportBeginOpInvokeEvent(const char*, int64_t, int64_t) override {
    return 0;
  }
  void ReportEndOpInvokeEvent(uint32_t) override {}
  void ReportOpInvokeEvent(const char*, uint64_t, int64_t, int64_t) override {}
  void ReportTelemetryEvent(const char*,
                            telemetry::TelemetryStatusCode) override {}
  void ReportTelemetryOpEvent(const char*, int64_t, int64_t,
                              telemetry::TelemetryStatusCode) override {}
  void ReportSettings(const char*, const TfLiteTelemetrySettings*) override {}
};

// A profiler behind a struct that calls it directly, as opscope's does.
struct Peer {
  template <typename T>
  static Peer Make() {
    const auto profiler = std::make_shared<T>();
    return {profiler,
            telemetry::MakeTfLiteTelemetryProfilerStruct(profiler.get())};
  }

  // Null if the peer was not built.
  std::shared_ptr<void> owner;
  TfLiteTelemetryProfilerStruct callbacks = {};
};

Peer MakeEmpty();
// The floor: it reads the cycle counter at each begin and each end.
Peer MakeFloor();
// The floor, and one histogram of two digits per operator.
Peer MakeHdrHistogram();
// An exponential histogram with three attributes, on the monotonic clock.
Peer MakeOpenTelemetry();

}  // namespace opscope::benchmarks

#endif  // OPSCOPE_BENCHMARKS_OVERHEAD_PEERS_H_
