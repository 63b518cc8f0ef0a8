#include "opscope/report/counts.h"

#include <tuple>
#include <utility>

namespace opscope::report {
namespace {

bool SameEvent(const EventT& a, const EventT& b) {
  const auto identity = [](const EventT& e) {
    return std::tie(e.kind, e.source, e.code, e.subgraph, e.node, e.ordinal,
                    e.claimed, e.left, e.name, e.detail, e.message);
  };
  return identity(a) == identity(b);
}

}  // namespace

void AddOutliers(const OutliersT& from, OutliersT& into) {
  for (const auto sum :
       {&OutliersT::slow, &OutliersT::slow_ns, &OutliersT::waiting,
        &OutliersT::waiting_ns, &OutliersT::suspended, &OutliersT::suspended_ns,
        &OutliersT::sampled, &OutliersT::sampled_ns, &OutliersT::sampled_cpu_ns,
        &OutliersT::unread, &OutliersT::unread_ns, &OutliersT::jumps,
        &OutliersT::firsts_read, &OutliersT::firsts_away_ns}) {
    into.*sum += from.*sum;
  }
}

void AddOverhead(const OverheadT& from, OverheadT& into) {
  into.inferences += from.inferences;
  into.inference_ns += from.inference_ns;
  into.own_ns += from.own_ns;
}

void AddCounts(const EventT& from, EventT& into) {
  into.count += from.count;
  into.timed += from.timed;
  into.total_ns += from.total_ns;
  into.sized += from.sized;
  // Wraps, where a forged file would overflow.
  __builtin_add_overflow(into.grown_bytes, from.grown_bytes, &into.grown_bytes);
}

void AddEvent(const EventT& from, List<EventT>& into) {
  for (const auto& known : into) {
    if (SameEvent(*known, from)) return AddCounts(from, *known);
  }
  Append(into, from);
}

void AddLoss(std::string_view reason, uint64_t count, List<LossT>& into) {
  if (count == 0) return;
  for (const auto& known : into) {
    if (known->reason != reason) continue;
    known->count += count;
    return;
  }
  LossT first;
  first.reason = reason;
  first.count = count;
  Append(into, std::move(first));
}

}  // namespace opscope::report
