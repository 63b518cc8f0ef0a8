#include "opscope/profiling/statistics.h"

#include <new>
#include <utility>

#include "opscope/platform/clock.h"
#include "opscope/profiling/event_aggregator.h"
#include "opscope/report/hash.h"
#include "opscope/report/paths.h"

namespace opscope::profiling {
namespace {

constexpr std::array<std::string_view, static_cast<size_t>(Loss::kCount)>
    kLossNames = {"out_of_memory",     "too_deep",         "unknown_node",
                  "outside_inference", "too_many_kernels", "too_many_events",
                  "unbalanced",        "too_many_tags"};

uint64_t KeyOf(const EventView& view) {
  const std::array<uint32_t, 8> numbers = {static_cast<uint32_t>(view.kind),
                                           view.source,
                                           view.code,
                                           static_cast<uint32_t>(view.subgraph),
                                           static_cast<uint32_t>(view.node),
                                           view.ordinal,
                                           view.claimed,
                                           view.left};
  return report::Hasher()
      .Add(view.fingerprint)
      .Add(view.name)
      .Add(view.detail)
      .Add(view.message)
      .AddInts(numbers)
      .value();
}

report::EventT Copy(const EventView& view) {
  report::EventT event;
  event.kind = view.kind;
  event.name = view.name;
  event.detail = report::WithoutPaths(view.detail);
  event.source = view.source;
  event.code = view.code;
  event.subgraph = view.subgraph;
  event.node = view.node;
  event.message = report::WithoutPaths(view.message);
  event.ordinal = view.ordinal;
  event.claimed = view.claimed;
  event.left = view.left;
  return event;
}

}  // namespace

Statistics::Statistics() {
  shards_.Add([](Shard&, uint32_t) {});
  SeriesTable::GetShortBuckets();  // Made now, and not by an inference.
}

Statistics::Lease Statistics::TryLease(bool may_add_shard) noexcept {
  Lease lease;
  const auto try_lock = [&](Shard& shard) {
    lease.lock = std::unique_lock(shard.mutex, std::try_to_lock);
    return lease.lock.owns_lock();
  };
  lease.shard = shards_.Find(try_lock);
  if (lease.shard != nullptr || !may_add_shard) return lease;
  try {
    lease.shard = shards_.Add([&](Shard& shard, uint32_t) {
      lease.lock = std::unique_lock(shard.mutex);  // Nobody else has it yet.
    });
  } catch (const std::bad_alloc&) {
    lease.shard = nullptr;
  }
  return lease;
}

void Statistics::Log(const EventView& event) noexcept {
  const uint64_t key = KeyOf(event);
  const Lease lease = TryLease(/*may_add_shard=*/true);
  if (lease.shard == nullptr) return CountLoss(Loss::kOutOfMemory);
  std::vector<LoggedEvent>& events = lease.shard->events;
  auto logged =
      std::find_if(events.begin(), events.end(),
                   [&](const LoggedEvent& e) { return e.key == key; });
  if (logged == events.end()) {
    // A reset keeps the entries, so that a repeated event allocates nothing.
    // Those that have not come since then give way to new ones.
    if (events.size() == kMaxDistinctEvents) {
      logged =
          std::find_if(events.begin(), events.end(),
                       [](const LoggedEvent& e) { return e.event.count == 0; });
      if (logged == events.end()) return CountLoss(Loss::kTooManyEvents);
    }
    try {
      LoggedEvent fresh = {key, event.fingerprint, Copy(event)};
      if (logged == events.end()) logged = events.emplace(logged);
      *logged = std::move(fresh);
    } catch (const std::bad_alloc&) {
      return CountLoss(Loss::kOutOfMemory);
    }
  }
  ++logged->event.count;
  logged->event.timed += event.ns ? 1 : 0;
  logged->event.total_ns += event.ns.value_or(0);
  logged->event.sized += event.grown_bytes ? 1 : 0;
  logged->event.grown_bytes += event.grown_bytes.value_or(0);
}

void Statistics::CountLoss(Loss loss, uint64_t count) noexcept {
  losses_[static_cast<size_t>(loss)].fetch_add(count,
                                               std::memory_order_relaxed);
}

void Statistics::CountBareInference(bool failed) noexcept {
  ++(failed ? bare_failures_ : bare_successes_);
}

void Statistics::FoldBacklog(Shard& shard) noexcept {
  if (shard.backlog.begin() == shard.backlog.end()) return;
  EventAggregator(*this).Fold(shard.backlog.begin(), shard.backlog.end(),
                              &shard);
  shard.backlog.Clear();
}

void Statistics::Read(bool reset, Reader& reader) {
  const platform::TickRate rate = platform::TickRate::OfThisMachine();
  const uint64_t now_ticks = platform::Ticks();
  const uint64_t now_unix_ns = platform::UnixNs();
  shards_.ForEach([&](Shard& shard) {
    const std::lock_guard lock(shard.mutex);
    FoldBacklog(shard);
    for (const auto& stats : shard.plans) {
      if (stats == nullptr || stats->empty()) continue;
      report::PlanT plan = stats->Read();
      plan.last_used_unix_ns =
          now_unix_ns - rate.ToNs(platform::Elapsed(
                            stats->counts().last_used_ticks, now_ticks));
      reader.OnPlan(stats->plan(), plan);
      if (reset) stats->Clear();
    }
    for (LoggedEvent& logged : shard.events) {
      if (logged.event.count == 0) continue;
      reader.OnEvent(logged.fingerprint, logged.event);
      if (!reset) continue;
      report::EventT& event = logged.event;
      event.count = event.timed = event.total_ns = event.sized = 0;
      event.grown_bytes = 0;
    }
  });

  const uint64_t successes = bare_successes_;
  const uint64_t failures = bare_failures_;
  if (successes + failures > 0) {
    reader.OnBareInferences(successes + failures, failures);
  }
  if (reset) {
    bare_successes_ -= successes;
    bare_failures_ -= failures;
  }
  for (size_t i = 0; i < losses_.size(); ++i) {
    const uint64_t count = losses_[i];
    if (count > 0) reader.OnLoss(kLossNames[i], count);
    if (reset) losses_[i] -= count;
  }
}

void Statistics::ClearInChild() {
  shards_.ForEach([](Shard& shard) {
    platform::Renew(shard, shard.mutex.ReleaseInChild());
  });
  for (auto& loss : losses_) loss = 0;
  bare_successes_ = bare_failures_ = 0;
}

}  // namespace opscope::profiling
