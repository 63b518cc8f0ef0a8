#include "opscope/monitor/call_marks.h"

#include <array>
#include <new>
#include <string>
#include <utility>

namespace opscope::monitor {
namespace {

struct Call {
  // Null outside marks.
  const MonitorState* state = nullptr;
  uint64_t start_ticks = 0;
  uint64_t inference_ticks = 0;
  // That of its latest inference.
  const profiling::Plan* plan = nullptr;
  uint32_t flags = 0;
  size_t signature_size = 0;
  std::array<char, 128> signature = {};
};

thread_local Call current_call;

void NameSignature(const Call& call) try {
  call.plan->signature.Add([](std::string&, uint32_t) {}, call.signature.data(),
                           call.signature_size);
} catch (const std::bad_alloc&) {
  return;  // The next call tries again.
}

}  // namespace

[[gnu::hot]] void BeginCall(const MonitorState& state,
                            std::string_view signature) {
  Call& call = current_call;
  call.state = &state;
  call.plan = nullptr;
  call.inference_ticks = 0;
  call.signature_size =
      signature.copy(call.signature.data(), call.signature.size());
  call.start_ticks = platform::Ticks();
}

[[gnu::hot]] void EndCall(MonitorState& state) {
  const uint64_t now = platform::Ticks();
  Call& call = current_call;
  if (call.state != &state) return;
  call.state = nullptr;
  if (call.plan == nullptr) return;
  profiling::EventBuffer* buffer = state.buffers().Borrow();
  if (buffer == nullptr)
    return state.statistics().CountLoss(profiling::Loss::kOutOfMemory);
  buffer->SetPlan(*call.plan);
  buffer->AddCall(platform::Elapsed(call.start_ticks, now),
                  call.inference_ticks, call.flags);
  profiling::EventBufferPool::GiveBack(*buffer);
}

bool IsCallStarting(const MonitorState& state) {
  return current_call.state == &state && current_call.plan == nullptr;
}

[[gnu::hot]] uint64_t JoinCall(const MonitorState& state,
                               const profiling::Plan& plan, uint32_t flags) {
  Call& call = current_call;
  if (call.state != &state) return 0;
  if (std::exchange(call.plan, &plan) != nullptr) {
    call.flags &= flags;
    return 0;
  }
  call.flags = flags;
  if (call.signature_size > 0 && plan.description.entry_subgraph >= 0)
    NameSignature(call);
  return call.start_ticks;
}

[[gnu::hot]] void AddToCall(const MonitorState& state, uint64_t ticks) {
  Call& call = current_call;
  if (call.state == &state) call.inference_ticks += ticks;
}

void ExcludeCall(const MonitorState& state) {
  if (current_call.state == &state) current_call.flags = 0;
}

}  // namespace opscope::monitor
