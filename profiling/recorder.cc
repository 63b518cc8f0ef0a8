#include "opscope/profiling/recorder.h"

#include <cstring>
#include <new>
#include <utility>

#include "opscope/runtime/layouts.h"

namespace opscope::profiling {

using Kind = Event::Kind;

void Recorder::SetPlan(const Plan& plan) {
  Append({reinterpret_cast<uintptr_t>(&plan), 0, 0, Kind::kPlan});
}

void Recorder::BeginInference(uint64_t ticks, uint32_t flags) {
  may_wait_ = (flags & kSteady) != 0 && cursor_ == events_.data() + 1;
  Append({ticks, flags, 0, Kind::kInferenceBegin});
  inference_ = cursor_ - 1;
}

void Recorder::EndInference(uint64_t ticks, uint32_t status_code,
                            const Evidence& evidence) {
  if ((status_code != runtime::kOk ||
       evidence.pace == report::Pace::Suspended) &&
      inference_ != nullptr) {
    inference_->number &= ~kSteady;
  }
  inference_ = nullptr;
  if (const size_t open = open_kernels_.Abandon()) {
    statistics_.CountLoss(Loss::kUnbalanced, open);
  }
  *cursor_++ = {ticks, status_code, 0, Kind::kInferenceEnd};
  std::memcpy(cursor_, &evidence, sizeof(evidence));
  cursor_ += Event::SpaceFor(sizeof(evidence));
}

void Recorder::AddCall(uint64_t ticks, uint32_t flags) {
  may_wait_ = (flags & kSteady) != 0 && cursor_ == events_.data() + 1;
  Append({ticks, flags, 0, Kind::kCall});
}

void Recorder::AddOwnWork(uint64_t ticks) {
  *cursor_++ = {ticks, 0, 0, Kind::kOwnWork};
}

void Recorder::MakeRoom(size_t events) {
  if (cursor_ - events_.data() + events <= kSoftCapacity) return;
  // The pause is kept out of the self time of the spans that are open.
  const uint64_t start = platform::Ticks();
  Fold(/*urgent=*/true);
  *cursor_++ = {platform::Elapsed(start, platform::Ticks()), 0, 0,
                Kind::kPause};
}

void Recorder::Begin(uint16_t subgraph, uint32_t node) {
  MakeRoom(1);
  last_span_ = cursor_;
  *cursor_++ = {platform::Ticks(), node, subgraph, Kind::kBegin};
}

void Recorder::End() {
  if (last_span_ != cursor_ - 1) last_span_ = nullptr;
  *cursor_++ = {platform::Ticks(), 0, 0, Kind::kEnd};
}

uint64_t* Recorder::BeginChain(uint16_t subgraph, uint32_t position,
                               uint32_t steps) {
  MakeRoom(3 + Event::SpaceFor(steps * sizeof(uint64_t)));
  *cursor_ = {platform::Ticks(), position, subgraph, Kind::kChain};
  return reinterpret_cast<uint64_t*>(cursor_ + 2);
}

void Recorder::EndChain(uint32_t ended, std::optional<uint32_t> open_node) {
  const Event chain = *cursor_;
  uint64_t last_ticks = chain.value;
  if (ended > 0) {
    const auto space =
        static_cast<uint32_t>(Event::SpaceFor(ended * sizeof(uint64_t)));
    last_ticks = reinterpret_cast<const uint64_t*>(cursor_ + 2)[ended - 1];
    last_span_ = cursor_;
    cursor_[1] = {ended, space, 0, Kind::kChainEnds};
    cursor_ += 2 + space;
  }
  if (!open_node) return;
  last_span_ = cursor_;
  *cursor_++ = {last_ticks, *open_node, chain.subgraph, Kind::kBegin};
}

void Recorder::DropLastSpan() {
  Event* const span = std::exchange(last_span_, nullptr);
  if (span == nullptr) return;
  if (span->kind == Kind::kChain) {
    --span[1].value;
  } else if (cursor_ == span + 2) {
    cursor_ = span;
  }
}

void Recorder::StartSampledRun(uint16_t subgraph, uint32_t partition) {
  may_wait_ = false;  // A new kernel allocates.
  Append({0, partition, subgraph, Kind::kSampledRun});
}

void Recorder::AddKernel(uint16_t subgraph, uint32_t partition,
                         const KernelIdentity& identity, uint64_t amount) {
  const size_t bytes = identity.EncodedSize();
  MakeRoom(2 + Event::SpaceFor(bytes));
  *cursor_++ = {amount, partition, subgraph, Kind::kKernel};
  *cursor_++ = {bytes, 0, 0, Kind::kIdentity};
  identity.Encode(reinterpret_cast<char*>(cursor_));
  cursor_ += Event::SpaceFor(bytes);
  last_span_ = nullptr;
}

void Recorder::Append(Event event) {
  MakeRoom(1);
  last_span_ = nullptr;
  *cursor_++ = event;
}

bool Recorder::Fold(bool urgent) {
  const Statistics::Lease lease = statistics_.TryLease(urgent);
  if (lease.shard == nullptr && !urgent) return false;
  Statistics::Shard* const shard = lease.shard;
  const Event* const begin = events_.data();
  const bool waits =
      std::exchange(may_wait_, false) && !urgent &&
      static_cast<size_t>(cursor_ - begin) <= Backlog::kCapacity / 2;
  if (!waits || !shard->backlog.TryAdd(begin, cursor_)) {
    if (shard != nullptr) statistics_.FoldBacklog(*shard);
    folder_.Fold(begin, cursor_, shard);
  }
  cursor_ = events_.data();
  inference_ = last_span_ = nullptr;
  return true;
}

RecorderPool::RecorderPool(Statistics& statistics) : statistics_(statistics) {
  recorders_.Add([](Recorder&, uint32_t) {}, statistics_);
}

Recorder* RecorderPool::Borrow() noexcept {
  const auto take = [](Recorder& recorder) {
    return !recorder.borrowed_.load(std::memory_order_relaxed) &&
           !recorder.borrowed_.exchange(true, std::memory_order_acquire);
  };
  if (Recorder* idle = recorders_.Find(take)) return idle;
  try {
    return recorders_.Add([&](Recorder& added, uint32_t) { take(added); },
                          statistics_);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void RecorderPool::GiveBack(Recorder& recorder) noexcept {
  recorder.holds_events_.store(!recorder.Fold(/*urgent=*/false),
                               std::memory_order_relaxed);
  recorder.borrowed_.store(false, std::memory_order_release);
}

void RecorderPool::Flush() {
  recorders_.ForEach([](Recorder& recorder) {
    if (!recorder.holds_events_ || recorder.borrowed_.exchange(true)) return;
    recorder.Fold(/*urgent=*/true);
    recorder.holds_events_ = false;
    recorder.borrowed_ = false;
  });
}

}  // namespace opscope::profiling
