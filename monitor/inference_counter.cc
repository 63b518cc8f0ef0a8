#include "opscope/monitor/inference_counter.h"

#include <new>

namespace opscope::monitor {
namespace {

void FinishAtStatus(Inference& inference, delegates::SubgraphProfiler* origin,
                    uint32_t code, uint64_t end_ticks) {
  inference.IdentifyAtEnd(origin, end_ticks);
  if (origin != nullptr && code == runtime::kOk)
    inference.OnSubgraphRan(*origin);
  inference.Finish(end_ticks, code, {});
}

}  // namespace

InferenceCounter::Slot* InferenceCounter::Claim() try {
  const auto take = [](Slot& slot) {
    uintptr_t nobody = 0;
    return slot.thread.compare_exchange_strong(nobody,
                                               platform::CurrentThread());
  };
  if (Slot* idle = slots_.Find(take)) return idle;
  return slots_.Add([&](Slot& added, uint32_t) { take(added); }, state_);
} catch (const std::bad_alloc&) {
  has_missed_a_begin_ = true;
  return nullptr;
}

void InferenceCounter::OnBegin() {
  if (Slot* own = FindOwn()) {
    ++own->depth;
    return;
  }
  Slot* const slot = Claim();
  if (slot == nullptr) return;
  slot->depth = 1;
  if (has_missed_a_begin_ && has_missed_a_begin_.exchange(false)) return;
  const bool is_first = first_left_ > 0 && state_.level() != Level::kOff;
  if (is_first) --first_left_;
  slot->inference.StartUnidentified(/*saves_crumb=*/is_first);
}

void InferenceCounter::OnEnd() {
  Slot* own = FindOwn();
  if (own != nullptr && own->depth > 0) --own->depth;
}

void InferenceCounter::OnInvokeStatus(delegates::SubgraphProfiler* origin,
                                      uint32_t code, uint64_t end_ticks) {
  Slot* const own = FindOwn();
  if (own == nullptr) {
    Inference without_a_begin(state_);
    return FinishAtStatus(without_a_begin, origin, code, end_ticks);
  }
  if (own->depth > 0) return;  // A subgraph has ended, not the inference.
  FinishAtStatus(own->inference, origin, code, end_ticks);
  own->thread.store(0, std::memory_order_release);
}

void InferenceCounter::ForgetOtherThreads() {
  constexpr uintptr_t kNoThread = 1;
  slots_.ForEach([](Slot& slot) {
    if (slot.thread != 0 && slot.thread != platform::CurrentThread())
      slot.thread = kNoThread;
  });
}

}  // namespace opscope::monitor
