#include "opscope/profiling/statistics.h"

#include <algorithm>
#include <new>
#include <utility>

#include "opscope/profiling/plan_description.h"
#include "opscope/report/counts.h"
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

void ClearCounts(report::EventT& event) {
  event.count = event.timed = event.total_ns = event.sized = 0;
  event.grown_bytes = 0;
}

void Free(Statistics::Shard& shard) {
  for (auto& stats : shard.plans) stats.reset();
  shard.events = std::vector<Statistics::LoggedEvent>();
}

bool IsFree(const Statistics::Shard& shard) {
  return shard.events.empty() &&
         std::all_of(shard.plans.begin(), shard.plans.end(),
                     [](const auto& stats) { return stats == nullptr; });
}

}  // namespace

Statistics::Statistics() : first_(shards_.Add([](Shard&, uint32_t) {})) {
  SeriesTable::GetShortBuckets();  // Made now, and not by an inference.
}

Statistics::Lease Statistics::TryLease(bool may_add_shard) noexcept {
  Lease lease;
  const auto try_lock = [&](Shard& shard) {
    lease.lock = std::unique_lock(shard.mutex, std::try_to_lock);
    return lease.lock.owns_lock();
  };
  lease.shard = shards_.Find(try_lock);
  try {
    if (lease.shard == nullptr && may_add_shard) {
      lease.shard = shards_.Add([&](Shard& shard, uint32_t) {
        lease.lock = std::unique_lock(shard.mutex);  // Nobody else has it yet.
      });
    }
  } catch (const std::bad_alloc&) {
    return {};
  }
  if (lease.shard != nullptr && lease.shard != first_ && !is_reading_)
    lease.shard->is_lasting = true;
  return lease;
}

// A reset keeps the entries, so that a repeated event allocates nothing. Those
// that have not come since then give way to new ones.
template <typename Function>
report::EventT* Statistics::FindOrAddEvent(Shard& shard, uint64_t key,
                                           uint64_t fingerprint,
                                           Function describe) {
  LoggedEvent* unused = nullptr;
  for (LoggedEvent& logged : shard.events) {
    if (logged.key == key) return &logged.event;
    if (logged.event.count == 0) unused = &logged;
  }
  const bool is_full = shard.events.size() == kMaxDistinctEvents;
  if (is_full && unused == nullptr) return nullptr;
  LoggedEvent added = {key, fingerprint, describe()};
  LoggedEvent& place = is_full ? *unused : shard.events.emplace_back();
  place = std::move(added);
  return &place.event;
}

void Statistics::Log(const EventView& event) noexcept try {
  const uint64_t key = KeyOf(event);
  const Lease lease = TryLease(/*may_add_shard=*/true);
  if (lease.shard == nullptr) return CountLoss(Loss::kOutOfMemory);
  report::EventT* logged = FindOrAddEvent(*lease.shard, key, event.fingerprint,
                                          [&] { return Copy(event); });
  if (logged == nullptr) return CountLoss(Loss::kTooManyEvents);
  ++logged->count;
  logged->timed += event.ns ? 1 : 0;
  logged->total_ns += event.ns.value_or(0);
  logged->sized += event.grown_bytes ? 1 : 0;
  logged->grown_bytes += event.grown_bytes.value_or(0);
} catch (const std::bad_alloc&) {
  CountLoss(Loss::kOutOfMemory);
}

void Statistics::CountLoss(Loss loss, uint64_t count) noexcept {
  counts_[static_cast<size_t>(loss)].fetch_add(count,
                                               std::memory_order_relaxed);
}

void Statistics::CountBareInference(bool failed) noexcept {
  ++counts_[failed ? kBareFailures : kBareSuccesses];
}

// If it throws, each figure is in one of the two.
void Statistics::Move(Shard& from, Shard& into) {
  for (const auto& stats : from.plans) {
    if (stats == nullptr || stats->empty()) continue;
    std::unique_ptr<PlanStats>& sum = into.plans[stats->plan().id];
    if (sum == nullptr) sum = std::make_unique<PlanStats>(stats->plan());
    sum->TakeFrom(*stats);
  }
  for (LoggedEvent& logged : from.events) {
    if (logged.event.count == 0) continue;
    if (report::EventT* sum =
            FindOrAddEvent(into, logged.key, logged.fingerprint, [&] {
              report::EventT copy = logged.event;
              ClearCounts(copy);
              return copy;
            })) {
      report::AddCounts(logged.event, *sum);
    } else {
      CountLoss(Loss::kTooManyEvents, logged.event.count);
    }
    ClearCounts(logged.event);
  }
}

report::ReportT Statistics::Describe(const Counts& counts) const {
  report::ReportT report;
  for (const auto& stats : taken_.plans) {
    if (stats == nullptr || stats->empty()) continue;
    report::Append(ModelOf(stats->plan().fingerprint, report).plans,
                   stats->Read());
  }
  for (const LoggedEvent& logged : taken_.events) {
    if (logged.event.count > 0)
      report::AddEvent(logged.event,
                       ModelOf(logged.fingerprint, report).events);
  }
  for (size_t i = 0; i < kLossNames.size(); ++i) {
    if (counts[i] > 0)
      report::AddLoss(kLossNames[i], counts[i], ModelOf(0, report).losses);
  }
  if (counts[kBareSuccesses] + counts[kBareFailures] == 0) return report;
  // A model without a graph has only the plan of unknown interpreters.
  report::List<report::PlanT>& plans = ModelOf(0, report).plans;
  report::PlanT& unknown = plans.empty() ? report::Append(plans) : *plans[0];
  unknown.entry_subgraph = -1;
  unknown.inferences += counts[kBareSuccesses] + counts[kBareFailures];
  unknown.failed += counts[kBareFailures];
  return report;
}

// An inference that meets the reader's lock starts a copy of its statistics in
// another shard. Moving those back takes the lock again, so it may happen anew.
void Statistics::GiveBack() {
  constexpr int kMaxRounds = 16;
  for (int round = 0; round < kMaxRounds; ++round) {
    bool has_more = round == 0;
    shards_.ForEach([&](Shard& shard) {
      if (&shard == first_) return;
      const std::lock_guard lock(shard.mutex);
      if (shard.is_lasting || IsFree(shard)) return;
      Move(shard, taken_);
      Free(shard);
      has_more = true;
    });
    if (!has_more) break;
    const std::lock_guard lock(first_->mutex);
    Move(taken_, *first_);
  }
  Free(taken_);
}

bool Statistics::Read(bool reset,
                      const std::function<void(Shard&)>& fold_waiting,
                      const report::Deliver& deliver) {
  const std::lock_guard reading(taken_.mutex);
  is_reading_ = true;
  shards_.ForEach([&](Shard& shard) {
    const std::lock_guard lock(shard.mutex);
    if (&shard == first_) fold_waiting(shard);
    Move(shard, taken_);
  });
  Counts counts = {};
  std::copy(counts_.begin(), counts_.end(), counts.begin());
  report::ReportT report = Describe(counts);
  const bool is_delivered = deliver(report);
  try {
    if (is_delivered && reset) {
      for (size_t i = 0; i < counts.size(); ++i) counts_[i] -= counts[i];
      Free(taken_);
    }
    GiveBack();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next
                                     // read has the rest.
  }
  is_reading_ = false;
  return is_delivered;
}

void Statistics::ClearInChild() {
  const auto renew = [](Shard& shard) {
    platform::Renew(shard, shard.mutex.ReleaseInChild());
  };
  shards_.ForEach(renew);
  renew(taken_);
  for (auto& count : counts_) count = 0;
}

}  // namespace opscope::profiling
