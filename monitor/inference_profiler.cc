#include "opscope/monitor/inference_profiler.h"

#include <optional>

#include "opscope/monitor/call_marks.h"
#include "opscope/runtime/names.h"

namespace opscope::monitor {

using delegates::SubgraphProfiler;
using profiling::BoundedName;
using telemetry::TelemetrySource;
using telemetry::TelemetryStatusCode;

namespace {

// The C library's comparison would be two more cold pages for each inference.
bool IsNamed(const char* text, std::string_view name) {
  if (text == nullptr) return false;
  for (const char letter : name) {
    if (*text++ != letter) return false;
  }
  return *text == '\0';
}

}  // namespace

InferenceProfiler::InferenceProfiler(MonitorState& state,
                                     std::string_view runtime_version)
    : inference_(state),
      kernels_(inference_, state),
      state_(state),
      probe_(state.catalog(), runtime_version, *this, steps_.chain_limit()) {
  ++state_.interpreters;
}

[[gnu::hot]] bool InferenceProfiler::TryToHold(int64_t subgraph) {
  uintptr_t nobody = 0;
  if (probe_.is_shared() || counter_.IsCounting() ||
      !holder_.compare_exchange_strong(nobody, platform::CurrentThread(),
                                       std::memory_order_acquire)) {
    return false;
  }
  inference_.Start(probe_.first_view(), subgraph);
  kernels_.OnInferenceStart();
  return true;
}

// Begins and ends.

[[gnu::hot]] uint32_t InferenceProfiler::Begin(const char* name, int64_t node,
                                               int64_t subgraph) {
  if (probe_.IsDelegateSpan())
    return AcceptsKernel(subgraph) ? kernels_.Begin(name, node, subgraph)
                                   : kNoEvent;
  if (IsHolder()) {
    steps_.EndChain();
    kernels_.EndRow();
    inference_.FollowPlanChange();
  } else if (probe_.is_blind() || !TryToHold(subgraph)) {
    return BeginCounted(name, node);
  }
  return steps_.Begin(node, subgraph, kernels_.is_sampling());
}

uint32_t InferenceProfiler::BeginCounted(const char* name, int64_t node) {
  if (!probe_.is_blind()) counter_.OnBegin();  // Otherwise no end would come.
  const std::optional<uint32_t> label = probe_.labels().Mute(name, node);
  return label ? kLabelledHandle + *label : kCountedHandle;
}

[[gnu::hot]] void InferenceProfiler::End(uint32_t handle) {
  const bool from_delegate = probe_.IsDelegateSpan();
  const bool is_labelled = handle / kLabelledHandle == 1;
  if ((is_labelled || handle == kCountedHandle) && !from_delegate) {
    if (is_labelled) probe_.labels().Unmute(handle - kLabelledHandle);
    return counter_.OnEnd();
  }
  if (!IsHolder()) return;
  steps_.EndChain();
  if (from_delegate) return kernels_.End(handle);
  kernels_.EndRow();
  steps_.End(handle);
}

// Delegates' work.

bool InferenceProfiler::AcceptsKernel(int64_t subgraph) {
  if (IsHolder()) {
    steps_.EndChain();
    return true;
  }
  if (probe_.is_shared() || state_.level() != Level::kKernels) return false;
  // A first partition without a bracket starts the inference by reporting.
  const SubgraphProfiler* origin = probe_.CurrentSubgraphProfiler();
  const bool starts_inference =
      origin != nullptr &&
      (IsCallStarting(state_) || driver_ == platform::CurrentThread()) &&
      !origin->live().is_inside_delegate_prepare() &&
      origin->placement() != nullptr && origin->placement()->IsUnbracketedAt(0);
  if (starts_inference && TryToHold(subgraph)) return true;
  state_.statistics().CountLoss(profiling::Loss::kOutsideInference);
  return false;
}

void InferenceProfiler::ReportOpInvokeEvent(const char* op_name,
                                            uint64_t elapsed_time,
                                            int64_t op_idx,
                                            int64_t subgraph_idx) {
  if (IsHolder() &&
      kernels_.TryAddToRow(op_name, elapsed_time, op_idx, subgraph_idx))
    return;
  if (!SubgraphProfiler::TakeEcho(op_name) && AcceptsKernel(subgraph_idx))
    kernels_.Add(op_name, elapsed_time, op_idx, subgraph_idx);
}

void InferenceProfiler::OnVendorMessage(SubgraphProfiler& origin,
                                        const OpscopeVendorMessage& message) {
  if (message.kind != kOpscopeVendorWork)
    return LogVendorMessage(state_.statistics(), origin, message);
  if (AcceptsKernel(origin.index()) && message.work != nullptr)
    kernels_.Add(origin, *message.work);
}

// Statuses and settings.

[[gnu::hot]] void InferenceProfiler::OnInvokeStatus(uint32_t code) {
  const uint64_t now = platform::Ticks();
  SubgraphProfiler* origin = probe_.CurrentSubgraphProfiler();
  if (!IsHolder()) {
    if (!probe_.is_blind()) counter_.OnInvokeStatus(origin, code, now);
    return;
  }

  steps_.EndChain();
  kernels_.EndRow();
  const bool is_nested = steps_.is_inside_a_step();
  if (origin == nullptr && !is_nested) origin = inference_.entry();
  if (origin != nullptr) {
    if (code != runtime::kOk) {
      steps_.NoteFailure(*origin, code);
    } else {
      inference_.OnSubgraphRan(*origin);
    }
    origin->progress() = {};
  }
  if (is_nested && (origin == nullptr || origin != inference_.entry())) return;
  kernels_.OnInferenceEnd(inference_.Finish(now, code, steps_.Finish()));
  holder_.store(0, std::memory_order_release);
}

void InferenceProfiler::OnDelegationStatus(uint32_t code) {
  SubgraphProfiler* subgraph_profiler = probe_.CurrentSubgraphProfiler();
  const uint32_t ordinal =
      LogDelegation(state_.statistics(), subgraph_profiler, code);
  Crumb* crumb = Crumb::FindSetUp(&state_);
  if (crumb == nullptr || subgraph_profiler == nullptr) return;
  // After its last subgraph, a delegate hands over to the next.
  const bool is_done = subgraph_profiler->view().ProfilerOf(
                           subgraph_profiler->index() + 1) == nullptr;
  if (!is_done) return;
  crumb->SetOrdinal(static_cast<int32_t>(ordinal) + 1);
  crumb->Update();
}

[[gnu::hot]] void InferenceProfiler::ReportTelemetryEvent(
    const char* event_name, TelemetryStatusCode status) {
  if (status.source == TelemetrySource::TFLITE_INTERPRETER) {
    driver_.store(platform::CurrentThread(), std::memory_order_relaxed);
    if (IsNamed(event_name, runtime::kInvokeEvent))
      return OnInvokeStatus(status.status_code);
    if (IsNamed(event_name, runtime::kDelegationEvent)) {
      return OnDelegationStatus(status.status_code);
    }
  }
  ReportTelemetryOpEvent(event_name, -1, -1, status);
}

void InferenceProfiler::ReportTelemetryOpEvent(const char* event_name,
                                               int64_t op_idx,
                                               int64_t subgraph_idx,
                                               TelemetryStatusCode status) {
  if (SubgraphProfiler::AnswerIdentify(event_name, subgraph_idx) ||
      SubgraphProfiler::TakeEcho(event_name) || state_.level() == Level::kOff) {
    return;
  }
  LogStatus(state_.statistics(), probe_.CurrentSubgraphProfiler(),
            BoundedName(event_name), op_idx, status);
}

void InferenceProfiler::ReportSettings(
    const char* setting_name, const TfLiteTelemetrySettings* settings) {
  if (settings == nullptr || SubgraphProfiler::TakeEcho(setting_name)) return;
  const std::string_view name = BoundedName(setting_name);
  if (name == runtime::kBuilderSettings) {
    probe_.OnInterpreterBuilt();
    counter_.ExpectFirstInferences();
    if (probe_.is_shared()) ++state_.interpreters;
  }
  LogSettings(state_.statistics(), probe_.CurrentSubgraphProfiler(), name,
              *settings);
}

}  // namespace opscope::monitor
