#include "opscope/monitor/event_log.h"

#include <algorithm>
#include <new>
#include <string>

#include "opscope/monitor/phases.h"
#include "opscope/runtime/names.h"
#include "opscope/telemetry/settings.h"

namespace opscope::monitor {
namespace {

using profiling::EventView;
using report::EventKind;
using telemetry::TelemetrySource;

EventView MakeEvent(EventKind kind, std::string_view name,
                    const delegates::SubgraphProfiler* origin) {
  EventView event;
  event.kind = kind;
  event.name = name;
  event.source = static_cast<uint32_t>(TelemetrySource::TFLITE_INTERPRETER);
  if (origin != nullptr) {
    event.subgraph = origin->index();
    event.fingerprint = origin->view().fingerprint();
  }
  return event;
}

}  // namespace

void LogFailure(profiling::Statistics& statistics, const profiling::Plan& plan,
                uint32_t code, FailureSite site) {
  EventView event =
      MakeEvent(site.maybe_after ? EventKind::FailureAfter : EventKind::Failure,
                runtime::kInvokeEvent, nullptr);
  event.fingerprint = plan.fingerprint;
  event.code = code;
  event.subgraph = site.subgraph;
  event.node = site.node;
  event.message = TakeMessages(statistics);
  // A partition's index means nothing once the plan has changed; its name does.
  if (static_cast<size_t>(site.subgraph) < plan.subgraphs.size()) {
    const profiling::SubgraphPlacement& placement =
        *plan.subgraphs[site.subgraph].placement;
    if (const auto* partition =
            placement.PartitionAt(placement.PositionOf(site.node))) {
      event.detail = partition->delegate;
    }
  }
  statistics.Log(event);
}

uint32_t LogDelegation(profiling::Statistics& statistics,
                       delegates::SubgraphProfiler* origin, uint32_t code) {
  using delegates::InterpreterView;
  const bool from_probe =
      origin != nullptr && InterpreterView::AwaitsProbeStatus(*origin);
  // A binding may apply its delegates at any time, all from one depth.
  const bool is_intercepted =
      origin != nullptr && origin->live().is_intercepted();
  const DelegationClock clock(
      statistics, is_intercepted ? nullptr : __builtin_frame_address(0),
      from_probe);
  const InterpreterView::Delegation delegation =
      origin != nullptr ? origin->view().OnDelegation(*origin, code)
                        : InterpreterView::Delegation();
  const std::string_view message = TakeMessages(statistics);
  if (from_probe) return 0;
  EventView event = MakeEvent(
      EventKind::Delegation,
      delegation.delegate.empty() ? clock.label() : delegation.delegate,
      origin);
  event.code = code;
  event.ordinal = delegation.ordinal;
  event.claimed = delegation.claimed;
  event.left = delegation.left;
  event.message = message;
  event.ns = clock.ns();
  event.grown_bytes = clock.grown_bytes();
  statistics.Log(event);
  return delegation.ordinal;
}

void LogStatus(profiling::Statistics& statistics,
               const delegates::SubgraphProfiler* origin, std::string_view name,
               int64_t node, telemetry::TelemetryStatusCode status) {
  EventView event = MakeEvent(EventKind::Status, name, origin);
  event.source = static_cast<uint32_t>(status.source);
  event.code = status.status_code;
  event.node =
      static_cast<int32_t>(std::clamp<int64_t>(node, INT32_MIN, INT32_MAX));
  statistics.Log(event);
}

void LogSettings(profiling::Statistics& statistics,
                 const delegates::SubgraphProfiler* origin,
                 std::string_view name,
                 const TfLiteTelemetrySettings& settings) {
  EventView event = MakeEvent(EventKind::Settings, name, origin);
  event.source = settings.source;
  try {
    const std::string detail = telemetry::DescribeSettings(name, settings);
    event.detail = detail;
    statistics.Log(event);
  } catch (const std::bad_alloc&) {
    statistics.CountLoss(profiling::Loss::kOutOfMemory);
  }
}

void LogVendorMessage(profiling::Statistics& statistics,
                      delegates::SubgraphProfiler& origin,
                      const OpscopeVendorMessage& message) {
  const bool rejection = message.kind == kOpscopeVendorRejection;
  if (!rejection && message.kind != kOpscopeVendorSetting) return;
  EventView event =
      MakeEvent(rejection ? EventKind::Rejection : EventKind::Settings,
                profiling::BoundedName(message.name), &origin);
  event.source = static_cast<uint32_t>(TelemetrySource::TFLITE_CUSTOM_DELEGATE);
  event.detail = profiling::BoundedName(message.text);
  event.node = message.node;
  if (rejection && origin.live().is_inside_delegate_prepare()) {
    origin.view().NameDelegate(event.name);
  }
  statistics.Log(event);
}

void LogMisuse(profiling::Statistics& statistics,
               const delegates::SubgraphProfiler& origin, report::Misuse misuse,
               std::string_view kernel) {
  EventView event = MakeEvent(EventKind::Misuse, kernel, &origin);
  event.code = static_cast<uint32_t>(misuse);
  statistics.Log(event);
}

}  // namespace opscope::monitor
