// Finds our state for a subgraph in a callback that is given only its context.

#ifndef OPSCOPE_DELEGATES_CONTEXT_TABLE_H_
#define OPSCOPE_DELEGATES_CONTEXT_TABLE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "opscope/runtime/layouts.h"

namespace opscope::delegates {

// Nothing announces a context's end, so an entry is never freed, and may be
// that of an earlier context at the same address. Thread-safe, and never
// blocks. It needs no construction or destruction, so it can be a global.
template <typename T>
class ContextTable {
 public:
  T* Find(const runtime::Context* context) const {
    Entry* entry = buckets_[BucketOf(context)].load(std::memory_order_acquire);
    while (entry != nullptr && entry->context != context) entry = entry->next;
    return entry != nullptr ? &entry->value : nullptr;
  }

  // For the thread that is using the context. May throw std::bad_alloc.
  T& FindOrAdd(const runtime::Context* context) {
    if (T* known = Find(context)) return *known;
    std::atomic<Entry*>& first = buckets_[BucketOf(context)];
    auto* added = new Entry{context, first};
    while (!first.compare_exchange_weak(added->next, added)) continue;
    return added->value;
  }

  template <typename Function>
  void ForEach(Function visit) const {
    for (const std::atomic<Entry*>& first : buckets_) {
      for (Entry* entry = first; entry != nullptr; entry = entry->next)
        visit(entry->value);
    }
  }

 private:
  static constexpr int kBucketBits = 9;

  struct Entry {
    const runtime::Context* const context;
    Entry* next;
    T value;
  };

  static size_t BucketOf(const runtime::Context* context) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
    return reinterpret_cast<uintptr_t>(context) * kOdd >> (64 - kBucketBits);
  }

  std::array<std::atomic<Entry*>, 1 << kBucketBits> buckets_ = {};
};

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_CONTEXT_TABLE_H_
