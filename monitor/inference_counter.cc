#include "opscope/monitor/inference_counter.h"

#include <array>
#include <optional>
#include <utility>

#include "opscope/monitor/event_log.h"

namespace opscope::monitor {
namespace {

using delegates::InterpreterView;

struct OpenInference {
  const InferenceCounter* counter = nullptr;
  uint64_t start_ticks = 0;
  uint64_t depth = 0;
  Crumb* crumb = nullptr;
};

// More than one, since an operator may run another interpreter.
thread_local std::array<OpenInference, 8> open_inferences;

OpenInference* Find(const InferenceCounter* counter) {
  for (OpenInference& open : open_inferences) {
    if (open.counter == counter) return &open;
  }
  return nullptr;
}

}  // namespace

bool InferenceCounter::IsCounting() const { return Find(this) != nullptr; }

Crumb* InferenceCounter::ClaimCrumb() {
  if (state_.level() == Level::kOff) return nullptr;
  Crumb* const crumb = state_.ClaimCrumb(Phase::kInference, 0);
  if (crumb != nullptr && first_left_ > 0) {
    --first_left_;
    crumb->Save();
  }
  return crumb;
}

void InferenceCounter::OnBegin() {
  if (OpenInference* open = Find(this)) {
    ++open->depth;
  } else if (OpenInference* unused = Find(nullptr)) {
    state_.OnInferenceStart();
    Crumb* const crumb = ClaimCrumb();
    *unused = {this, state_.slow_detector().Start(), 1, crumb};
  }
}

void InferenceCounter::OnEnd() {
  OpenInference* open = Find(this);
  if (open != nullptr && open->depth > 0) --open->depth;
}

void InferenceCounter::OnInvokeStatus(delegates::SubgraphProfiler* origin,
                                      uint32_t code, uint64_t end_ticks) {
  std::optional<uint64_t> start_ticks;
  if (OpenInference* open = Find(this)) {
    if (open->depth > 0) return;  // A subgraph has ended, not the inference.
    if (open->crumb != nullptr) open->crumb->Release();
    start_ticks = std::exchange(*open, {}).start_ticks;
  }
  const bool failed = code != runtime::kOk;
  const profiling::Plan* plan = &state_.catalog().unknown_plan();
  uint32_t flags = 0;
  if (origin != nullptr) {
    InterpreterView& view = origin->view();
    plan = &view.PlanFor(origin->index());
    flags = state_.FlagsOf(view.CountRun(*plan));
    if (origin->placement() == nullptr || !origin->placement()->IsStartSeen()) {
      start_ticks.reset();
    }
    if (failed) view.MarkAllStale();
  }
  if (state_.level() == Level::kOff) return;

  const std::optional<uint64_t> mark = state_.JoinCall(*plan, flags);
  if (!start_ticks) start_ticks = mark;
  if (start_ticks) flags |= profiling::kStartSeen;
  if (failed) {
    state_.ExcludeCall();
    LogFailure(state_.statistics(), *plan, code, {});
  } else if (origin != nullptr) {
    origin->view().OnSubgraphRan(*origin, *plan, &state_.memory());
    origin->view().OnInferenceEnd(state_.memory());
  }

  profiling::EventBuffer* buffer = state_.buffers().Borrow();
  if (buffer == nullptr) {
    return state_.statistics().CountBareInference(failed);
  }
  buffer->SetPlan(*plan);
  buffer->BeginInference(start_ticks.value_or(end_ticks), flags);
  state_.EndInference(
      *buffer, *plan,
      origin != nullptr ? origin->view().SizeClassIn(*plan) : nullptr,
      start_ticks, end_ticks, (flags & profiling::kSteady) != 0, code);
}

}  // namespace opscope::monitor
