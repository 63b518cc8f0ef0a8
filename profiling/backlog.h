// Whole inferences that wait to be folded together. After a real inference the
// caches are cold, and fetching the code and histograms for each would cost
// more than folding it. Not thread-safe.

#ifndef OPSCOPE_PROFILING_BACKLOG_H_
#define OPSCOPE_PROFILING_BACKLOG_H_

#include <algorithm>
#include <array>
#include <cstddef>

#include "opscope/profiling/event.h"

namespace opscope::profiling {

class Backlog {
 public:
  static constexpr size_t kCapacity = 512;

  // False, with nothing added, if they do not fit.
  bool TryAdd(const Event* begin, const Event* end) {
    if (static_cast<size_t>(end - begin) > kCapacity - size_) return false;
    size_ = std::copy(begin, end, events_.data() + size_) - events_.data();
    return true;
  }

  const Event* begin() const { return events_.data(); }
  const Event* end() const { return events_.data() + size_; }
  void Clear() { size_ = 0; }

 private:
  size_t size_ = 0;
  std::array<Event, kCapacity> events_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_BACKLOG_H_
