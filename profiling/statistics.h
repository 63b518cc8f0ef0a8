// Everything that one monitor has measured. Thread-safe.
//
// The figures lie in shards, each behind a lock that inference threads only
// try. There is one shard until a thread that cannot put its work off finds
// every shard taken; it then adds one, rather than wait or drop its events.

#ifndef OPSCOPE_PROFILING_STATISTICS_H_
#define OPSCOPE_PROFILING_STATISTICS_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "opscope/platform/mutex.h"
#include "opscope/profiling/append_only_list.h"
#include "opscope/profiling/backlog.h"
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
    // Older than any events that an event buffer holds.
    Backlog backlog;
    std::array<std::unique_ptr<PlanStats>, kMaxPlans> plans;
    std::vector<LoggedEvent> events;
  };

  // A locked shard, or none.
  struct Lease {
    Shard* shard = nullptr;
    std::unique_lock<platform::Mutex> lock;
  };

  // Where Read puts what it finds.
  class Reader {
   public:
    virtual ~Reader() = default;
    virtual void OnPlan(const Plan& plan, report::PlanT& statistics) = 0;
    virtual void OnEvent(uint64_t fingerprint, const report::EventT& event) = 0;
    virtual void OnLoss(std::string_view reason, uint64_t count) = 0;
    // Inferences that were only counted, for want of memory.
    virtual void OnBareInferences(uint64_t count, uint64_t failed) = 0;
  };

  Statistics();

  // These never block. They allocate only for what they have not seen before.
  Lease TryLease(bool may_add_shard) noexcept;
  void Log(const EventView& event) noexcept;
  void CountLoss(Loss loss, uint64_t count = 1) noexcept;
  void CountBareInference(bool failed) noexcept;
  // `shard` must be locked.
  void FoldBacklog(Shard& shard) noexcept;

  // Waits for each shard in turn. With `reset`, clears what `reader` has taken.
  void Read(bool reset, Reader& reader);
  // For a ForkHandler: forgets everything.
  void ClearInChild();

 private:
  AppendOnlyList<Shard> shards_{kMaxConcurrentInferences + 1};
  std::array<std::atomic<uint64_t>, static_cast<size_t>(Loss::kCount)>
      losses_{};
  std::atomic<uint64_t> bare_successes_{0};
  std::atomic<uint64_t> bare_failures_{0};
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_STATISTICS_H_
