// Turns statuses and settings into the report's events. Thread-safe. `origin`
// is the subgraph profiler that the event came through, or null.

#ifndef OPSCOPE_MONITOR_EVENT_LOG_H_
#define OPSCOPE_MONITOR_EVENT_LOG_H_

#include <cstdint>
#include <string_view>

#include "opscope/delegates/interpreter_view.h"
#include "opscope/delegates/vendor_kit.h"
#include "opscope/profiling/statistics.h"
#include "opscope/runtime/telemetry_struct.h"
#include "opscope/telemetry/telemetry_status.h"

namespace opscope::monitor {

// Where an inference failed, as far as is known.
struct FailureSite {
  int32_t subgraph = -1;
  int32_t node = -1;
  // The node may be innocent: unannounced work follows it.
  bool maybe_after = false;
};

void LogFailure(profiling::Statistics& statistics, const profiling::Plan& plan,
                uint32_t code, FailureSite site);

// Handles a ModifyGraphWithDelegate status. Returns the delegate's ordinal.
uint32_t LogDelegation(profiling::Statistics& statistics,
                       delegates::SubgraphProfiler* origin, uint32_t code);

void LogStatus(profiling::Statistics& statistics,
               const delegates::SubgraphProfiler* origin, std::string_view name,
               int64_t node, telemetry::TelemetryStatusCode status);

void LogSettings(profiling::Statistics& statistics,
                 const delegates::SubgraphProfiler* origin,
                 std::string_view name,
                 const TfLiteTelemetrySettings& settings);

// A setting or a rejection.
void LogVendorMessage(profiling::Statistics& statistics,
                      delegates::SubgraphProfiler& origin,
                      const OpscopeVendorMessage& message);

void LogMisuse(profiling::Statistics& statistics,
               const delegates::SubgraphProfiler& origin, report::Misuse misuse,
               std::string_view kernel);

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_EVENT_LOG_H_
