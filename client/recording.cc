#include "opscope/client/recording.h"

#include <utility>

#include "opscope/client/set_up.h"
#include "opscope/profiling/pipeline/work.h"

namespace opscope::client {
namespace {

struct Call {
  const Recording* recording = nullptr;
  uint64_t start_ticks = 0;
  const profiling::Plan* plan = nullptr;
  uint32_t flags = 0;
};

thread_local Call current_call;

struct MarkedPhase {
  uint64_t recording = 0;
  Crumb* crumb = nullptr;
};

thread_local MarkedPhase marked_phase;

}  // namespace

uint32_t Recording::FlagsOf(delegates::InterpreterView::Run run) const {
  uint32_t flags = 0;
  if (run.first) flags |= profiling::kFirstRun;
  if (run.earlier >= options_.warm_up) flags |= profiling::kSteady;
  return flags;
}

uint64_t Recording::NextId() {
  static std::atomic<uint64_t> last{0};
  return ++last;
}

void Recording::BeginPhase(Phase phase, std::string_view label) {
  if (Crumb* forgotten = PhaseCrumb()) forgotten->Release();
  // Phases do not nest. Another monitor's keeps its crumb, so that it can end.
  if (marked_phase.crumb == nullptr || marked_phase.recording == id_) {
    marked_phase = {id_, ClaimCrumb(phase, 0)};
    if (marked_phase.crumb != nullptr) marked_phase.crumb->SetDelegate(label);
  }
  client::BeginPhase(statistics_, phase, label);
}

void Recording::EndPhase() {
  client::EndPhase(statistics_);
  if (Crumb* crumb = PhaseCrumb()) {
    crumb->Release();
    marked_phase = {};
  }
}

Crumb* Recording::PhaseCrumb() const {
  return marked_phase.recording == id_ ? marked_phase.crumb : nullptr;
}

void Recording::BeginCall() { current_call = {this, profiling::Ticks()}; }

void Recording::EndCall() {
  const uint64_t now = profiling::Ticks();
  if (current_call.recording != this) return;
  const Call call = std::exchange(current_call, {});
  if (call.plan == nullptr) return;
  profiling::Recorder* recorder = recorders_.Borrow();
  if (recorder == nullptr) {
    return statistics_.CountLoss(profiling::Loss::kOutOfMemory);
  }
  recorder->SetPlan(*call.plan);
  recorder->AddCall(profiling::Elapsed(call.start_ticks, now), call.flags);
  profiling::RecorderPool::GiveBack(*recorder);
}

bool Recording::IsCallStarting() const {
  return current_call.recording == this && current_call.plan == nullptr;
}

std::optional<uint64_t> Recording::JoinCall(const profiling::Plan& plan,
                                            uint32_t flags) {
  Call& call = current_call;
  if (call.recording != this) return std::nullopt;
  if (std::exchange(call.plan, &plan) != nullptr) {
    call.flags &= flags;
    return std::nullopt;
  }
  call.flags = flags;
  return call.start_ticks;
}

void Recording::ExcludeCall() {
  if (current_call.recording == this) current_call.flags = 0;
}

report::Pace Recording::EndInference(profiling::Recorder& recorder,
                                     const profiling::Plan& plan,
                                     std::optional<uint64_t> start_ticks,
                                     uint64_t& end_ticks, bool past_warm_up,
                                     uint32_t code) {
  profiling::Evidence evidence;
  if (start_ticks) {
    // A failure may end early, which must not pass for the typical time.
    if (code == runtime::kOk) {
      evidence = witness_.Finish(plan, *start_ticks, end_ticks, past_warm_up);
    } else {
      witness_.AddCircumstances(end_ticks, evidence);
    }
    const bool suspended = evidence.pace == report::Pace::Suspended;
    if (suspended) ExcludeCall();
    if (profiling::Marks::Inference(plan.description.key, *start_ticks,
                                    end_ticks, suspended)) {
      recorder.RequirePromptFold();
    }
  }
  recorder.EndInference(end_ticks, code, evidence);
  profiling::RecorderPool::GiveBack(recorder);
  memory_.OnInference();
  return evidence.pace;
}

}  // namespace opscope::client
