// The app's current tags for one monitor. Thread-safe.

#ifndef OPSCOPE_MONITOR_TAGS_H_
#define OPSCOPE_MONITOR_TAGS_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/platform/mutex.h"
#include "opscope/profiling/evidence.h"

namespace opscope::monitor {

class Tags {
 public:
  static constexpr size_t kMaxKeys = 8;
  static constexpr size_t kMaxBytes = 128;

  enum class Result : uint8_t { kSet, kTooManyKeys, kTooManySets };

  // An empty value removes the key. With too many keys nothing changes. With
  // too many sets, inferences are untagged until the tags are a known set
  // again.
  Result Set(std::string_view key, std::string_view value);

  // Never blocks. Null if there are none.
  const profiling::TagSet* current() const {
    return current_.load(std::memory_order_acquire);
  }

 private:
  std::atomic<const profiling::TagSet*> current_{nullptr};
  platform::ForkSafeMutex mutex_;
  report::List<report::TagT> tags_;
  report::List<profiling::TagSet> sets_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_TAGS_H_
