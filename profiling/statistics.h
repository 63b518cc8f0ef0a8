// Everything that one monitor has measured. Thread-safe.
//
// The figures lie in shards, each behind a lock that inference threads only
// try. There is one shard until a thread that cannot put its work off finds
// every shard taken; it then adds one, rather than wait or drop its events. A
// reader holds a shard only while it moves the counters to one of its own.

#ifndef OPSCOPE_PROFILING_STATISTICS_H_
#define OPSCOPE_PROFILING_STATISTICS_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "opscope/platform/mutex.h"
#include "opscope/profiling/append_only_list.h"
#include "opscope/profiling/limits.h"
#include "opscope/profiling/plan_stats.h"

namespace opscope::profiling {

enum class Loss : uint8_t {
  kOutOfMemory,
  kTooDeep,
  kUnknownNode,
  kOutsideInference,
  kTooManyKernels,
  kTooManyEvents,
  kUnbalanced,
  kTooManyTags,
  kCount,
};

// A report::EventT that owns nothing.
struct EventView {
  report::EventKind kind = report::EventKind::Status;
  std::string_view name;
  std::string_view detail;
  uint32_t source = 0;
  uint32_t code = 0;
  int32_t subgraph = -1;
  int32_t node = -1;
  std::string_view message;
  uint32_t ordinal = 0;
  uint32_t claimed = 0;
  uint32_t left = 0;
  std::optional<uint64_t> ns;
  std::optional<int64_t> grown_bytes;
  // Of the model that it is about; 0 if that is not known yet.
  uint64_t fingerprint = 0;
};

class Statistics {
 public:
  struct LoggedEvent {
    uint64_t key;
    uint64_t fingerprint;
    report::EventT event;
  };

  struct Shard {
    platform::Mutex mutex;
    // Whether two inferences at once have needed it. If not, a reader has
    // caused it, and frees its statistics again.
    bool is_lasting = false;
    std::array<std::unique_ptr<PlanStats>, kMaxPlans> plans;
    std::vector<LoggedEvent> events;
  };

  // A locked shard, or none.
  struct Lease {
    Shard* shard = nullptr;
    std::unique_lock<platform::Mutex> lock;
  };

  Statistics();

  // These never block. They allocate only for what they have not seen before.
  Lease TryLease(bool may_add_shard) noexcept;
  void Log(const EventView& event) noexcept;
  void CountLoss(Loss loss, uint64_t count = 1) noexcept;
  void CountBareInference(bool failed) noexcept;
  bool IsFirst(const Shard* shard) const { return shard == first_; }

  // Gives `deliver` a report with a nameless model for each graph, without the
  // graph. With `reset`, forgets it, unless `deliver` returns false or anything
  // throws. Before that, `fold_waiting` gets the first shard, locked.
  bool Read(bool reset, const std::function<void(Shard&)>& fold_waiting,
            const report::Deliver& deliver);
  // For a ForkHandler: forgets everything.
  void ClearInChild();

 private:
  // `counts_` has each Loss, and then the inferences that were only counted.
  static constexpr size_t kBareSuccesses = static_cast<size_t>(Loss::kCount);
  static constexpr size_t kBareFailures = kBareSuccesses + 1;
  using Counts = std::array<uint64_t, kBareFailures + 1>;

  // Null if there is no room. `describe` returns the event, with counts of 0.
  template <typename Function>
  static report::EventT* FindOrAddEvent(Shard& shard, uint64_t key,
                                        uint64_t fingerprint,
                                        Function describe);
  void Move(Shard& from, Shard& into);
  // Empties `taken_` into the first shard, and frees those that readers caused.
  void GiveBack();
  report::ReportT Describe(const Counts& counts) const;

  AppendOnlyList<Shard> shards_{kMaxConcurrentInferences + 1};
  Shard* const first_;
  std::atomic<bool> is_reading_{false};
  std::array<std::atomic<uint64_t>, Counts().size()> counts_{};
  // The reader's. Between reads it is empty, unless memory ran out.
  Shard taken_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_STATISTICS_H_
