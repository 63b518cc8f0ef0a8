#include "opscope/profiling/pipeline/event_ring.h"

#include <algorithm>
#include <cstring>

#include "opscope/platform/thread.h"

namespace opscope::profiling {

EventRing::EventRing(size_t events)
    : main_size_((events + kChunkEvents - 1) / kChunkEvents),
      size_(main_size_ +
            std::min(main_size_, kMaxOperatorEvents / kChunkEvents)),
      chunks_(new Chunk[size_]()) {}

EventRing::Chunk* EventRing::Claim(Cursor& cursor, bool for_operators) {
  const uint64_t claim = claims_.fetch_add(1, std::memory_order_relaxed);
  Chunk& chunk = chunks_[for_operators ? main_size_ + operator_turn_++ %
                                                          (size_ - main_size_)
                                       : main_turn_++ % main_size_];
  cursor = {&chunk, (claim + 1) << kCountBits};
  const uint64_t recycled =
      CountOf(chunk.state.exchange(cursor.state, std::memory_order_acq_rel));
  recycled_events_.fetch_add(recycled, std::memory_order_release);
  const platform::ThreadIdentity& thread = platform::IdentifyThread();
  std::array<uint64_t, 2> name;
  std::memcpy(name.data(), thread.name.data(), sizeof(name));
  chunk.thread.store(thread.id, std::memory_order_release);
  for (size_t i = 0; i < name.size(); ++i)
    chunk.thread_name[i].store(name[i], std::memory_order_release);
  return &chunk;
}

void EventRing::ReadChunk(const Chunk& chunk, uint64_t first, uint64_t end,
                          report::CaptureT& capture) const {
  const auto thread =
      static_cast<uint32_t>(chunk.thread.load(std::memory_order_acquire));
  const std::array<uint64_t, 3> name = {chunk.thread_name[0],
                                        chunk.thread_name[1], 0};
  if (chunk.state.load(std::memory_order_acquire) >> kCountBits !=
      end >> kCountBits)
    return;
  if (std::none_of(capture.threads.begin(), capture.threads.end(),
                   [&](const auto& known) { return known->id == thread; })) {
    report::ThreadT& added = report::Append(capture.threads);
    added.id = thread;
    added.name = reinterpret_cast<const char*>(name.data());
  }
  for (uint64_t state = first; state < end; ++state) {
    Words words;
    for (size_t i = 0; i < words.size(); ++i) {
      words[i] =
          chunk.events[CountOf(state)][i].load(std::memory_order_relaxed);
    }
    if (words[3] >> kCheckShift << kCheckShift != CheckOf(words, state))
      continue;
    capture.events.emplace_back(
        words[0], words[1], words[2], state, thread, words[3] >> 8, words[3],
        static_cast<report::TraceKind>(words[3] >> 16), words[3] >> 24);
  }
}

uint64_t EventRing::Read(Bookmark& bookmark, report::CaptureT& capture) const {
  bookmark.states.resize(size_);
  const size_t events_before = capture.events.size();
  // Read first, so that a chunk recycled meanwhile is counted late, not twice.
  uint64_t written = recycled_events_.load(std::memory_order_acquire);
  for (size_t i = 0; i < size_; ++i) {
    const uint64_t state = chunks_[i].state.load(std::memory_order_acquire);
    written += CountOf(state);
    const uint64_t first = std::max(bookmark.states[i], state - CountOf(state));
    if (first < state) ReadChunk(chunks_[i], first, state, capture);
    bookmark.states[i] = state;
  }
  bookmark.accounted += capture.events.size() - events_before;
  const uint64_t overwritten = written - std::min(written, bookmark.accounted);
  bookmark.accounted += overwritten;
  return overwritten;
}

EventRing::Bookmark EventRing::End() const {
  Bookmark end = {std::vector<uint64_t>(size_), recycled_events_};
  for (size_t i = 0; i < size_; ++i) {
    end.states[i] = chunks_[i].state;
    end.accounted += CountOf(end.states[i]);
  }
  return end;
}

}  // namespace opscope::profiling
