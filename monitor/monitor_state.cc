#include "opscope/monitor/monitor_state.h"

#include <utility>

#include "opscope/monitor/phases.h"
#include "opscope/profiling/pipeline/work.h"
#include "opscope/report/paths.h"

namespace opscope::monitor {
namespace {

struct Call {
  const MonitorState* state = nullptr;
  uint64_t start_ticks = 0;
  const profiling::Plan* plan = nullptr;
  uint32_t flags = 0;
};

thread_local Call current_call;

}  // namespace

uint32_t MonitorState::FlagsOf(delegates::InterpreterView::Run run) const {
  uint32_t flags = 0;
  if (run.first) flags |= profiling::kFirstRun;
  if (run.earlier >= options_.warm_up) flags |= profiling::kSteady;
  return flags;
}

// Apps often allocate, resize and allocate. Later allocations are each shape's.
bool MonitorState::IsFirstAllocation() {
  if (saved_allocations_ >= 2 * std::max<uint64_t>(interpreters_, 1))
    return false;
  ++saved_allocations_;
  return true;
}

void MonitorState::BeginPhase(Phase phase, std::string_view label) {
  if (Crumb* forgotten = PhaseCrumb()) forgotten->Release();
  if (Crumb* crumb = ClaimCrumb(phase, 0)) {
    crumb->SetDelegate(report::LastPartOf(label));
    if (phase != Phase::kAllocation || IsFirstAllocation()) crumb->Save();
  }
  monitor::BeginPhase(statistics_, phase, report::LastPartOf(label));
}

void MonitorState::EndPhase() {
  monitor::EndPhase(statistics_);
  if (Crumb* crumb = PhaseCrumb()) crumb->Release();
}

void MonitorState::BeginCall() { current_call = {this, platform::Ticks()}; }

void MonitorState::EndCall() {
  const uint64_t now = platform::Ticks();
  if (current_call.state != this) return;
  const Call call = std::exchange(current_call, {});
  if (call.plan == nullptr) return;
  profiling::EventBuffer* buffer = buffers_.Borrow();
  if (buffer == nullptr) {
    return statistics_.CountLoss(profiling::Loss::kOutOfMemory);
  }
  buffer->SetPlan(*call.plan);
  buffer->AddCall(platform::Elapsed(call.start_ticks, now), call.flags);
  profiling::EventBufferPool::GiveBack(*buffer);
}

bool MonitorState::IsCallStarting() const {
  return current_call.state == this && current_call.plan == nullptr;
}

std::optional<uint64_t> MonitorState::JoinCall(const profiling::Plan& plan,
                                               uint32_t flags) {
  Call& call = current_call;
  if (call.state != this) return std::nullopt;
  if (std::exchange(call.plan, &plan) != nullptr) {
    call.flags &= flags;
    return std::nullopt;
  }
  call.flags = flags;
  return call.start_ticks;
}

void MonitorState::ExcludeCall() {
  if (current_call.state == this) current_call.flags = 0;
}

report::Pace MonitorState::EndInference(profiling::EventBuffer& buffer,
                                        const profiling::Plan& plan,
                                        const profiling::SizeClass* size_class,
                                        std::optional<uint64_t> start_ticks,
                                        uint64_t& end_ticks, bool past_warm_up,
                                        uint32_t code) {
  profiling::Evidence evidence;
  if (start_ticks) {
    // A failure may end early, which must not pass for the typical time.
    if (code == runtime::kOk) {
      evidence = slow_detector_.Finish(plan, size_class, *start_ticks,
                                       end_ticks, past_warm_up);
    } else {
      slow_detector_.AddCircumstances(end_ticks, evidence);
    }
    const bool suspended = evidence.pace == report::Pace::Suspended;
    if (suspended) ExcludeCall();
    if (profiling::Marks::Inference(plan.description.key, *start_ticks,
                                    end_ticks, suspended)) {
      buffer.RequirePromptFold();
    }
  }
  buffer.EndInference(end_ticks, code, evidence);
  profiling::EventBufferPool::GiveBack(buffer);
  memory_.OnInference();
  return evidence.pace;
}

}  // namespace opscope::monitor
