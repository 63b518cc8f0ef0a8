#include "opscope/analysis/trace/dependencies.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

namespace opscope::analysis {
namespace {

// A frame with more is searched only this far back from a moment.
constexpr ptrdiff_t kMostCandidates = 128;

// Those of `works`, which are in order of their starts, that began by `ns`.
std::vector<size_t> BegunBy(const Replay& replay,
                            const std::vector<size_t>& works, uint64_t ns) {
  const auto end = std::partition_point(
      works.begin(), works.end(),
      [&](size_t each) { return replay.works[each].start_ns <= ns; });
  return {end - std::min(end - works.begin(), kMostCandidates), end};
}

}  // namespace

std::vector<Dependencies> Dependencies::OfEachFrame(const Replay& replay) {
  std::vector<Dependencies> frames;
  frames.reserve(replay.lives);
  for (size_t life = 0; life < replay.lives; ++life)
    frames.push_back({replay, life});
  for (size_t i = 0; i < replay.events.size(); ++i) {
    if (const auto& life = replay.life_of[i])
      frames[*life].events_.push_back(i);
  }
  for (size_t i = 0; i < replay.works.size(); ++i) {
    if (const auto& life = replay.works[i].life)
      frames[*life].works_.push_back(i);
  }
  for (const Input& input : replay.loose_inputs) {
    if (const auto& life = replay.life_of[input.consumption])
      frames[*life].loose_inputs_.push_back(input);
  }
  for (Dependencies& frame : frames) {
    std::stable_sort(
        frame.works_.begin(), frame.works_.end(), [&](size_t a, size_t b) {
          return replay.works[a].start_ns < replay.works[b].start_ns;
        });
  }
  return frames;
}

bool Dependencies::IsNested(const Work& work) const {
  return work.parent && replay_.works[*work.parent].life == life_ &&
         replay_.works[*work.parent].finish_ns >= work.finish_ns;
}

std::optional<Cause> Dependencies::LastInput(const std::vector<Input>& inputs,
                                             uint64_t until) const {
  std::optional<Cause> last;
  for (const Input& input : inputs) {
    const report::TraceEvent& consumption = replay_.events[input.consumption];
    if (replay_.life_of[input.consumption] != life_ || consumption.ns() > until)
      continue;
    if (!input.emission) {
      if (consumption.life() != 0)
        return Cause{0, std::nullopt, std::nullopt, true};
      continue;
    }
    const report::TraceEvent& emission = replay_.events[*input.emission];
    const std::optional<size_t>& producer = replay_.work_of[*input.emission];
    if (!last || emission.ns() > last->ns)
      last = Cause{emission.ns(), producer, input.emission,
                   emission.stage() != 0 && !producer};
  }
  if (last && !last->work && !last->is_lost) {
    // The callback of a task, or of other work, may have emitted it.
    if (const std::optional<Cause> before = OfEvent(*last->emission))
      return Cause{before->ns, before->work, last->emission};
  }
  return last;
}

// Without a packet: the work whose end lies nearest to `ns`. Work that is still
// running counts if it `ends_by` then, as it may hand over just before its end.
std::optional<Cause> Dependencies::Nearest(uint64_t ns, uint64_t ends_by,
                                           std::optional<size_t> waiter) const {
  std::optional<Cause> nearest;
  std::pair<uint64_t, bool> least;
  for (const size_t each : BegunBy(replay_, works_, ns)) {
    const Work& work = replay_.works[each];
    if (each == waiter || !work.finish_ns || *work.finish_ns > ends_by)
      continue;
    // Of two that begin together, the later cannot have led to the earlier.
    if (waiter && work.start_ns == ns &&
        (each > *waiter || *work.finish_ns > ns))
      continue;
    if (IsNested(work)) continue;
    const bool is_running = *work.finish_ns > ns;
    const std::pair distance = {
        is_running ? *work.finish_ns - ns : ns - *work.finish_ns, is_running};
    if (nearest && distance > least) continue;
    least = distance;
    nearest = Cause{std::min(*work.finish_ns, ns), each};
  }
  return nearest;
}

// A task that ended in the wait was what it waited for, unless the task is of a
// stage on another branch.
std::optional<Cause> Dependencies::AfterTasks(
    std::optional<Cause> cause, uint64_t ns,
    std::optional<size_t> waiter) const {
  if (!cause || cause->is_lost) return cause;
  const std::vector<size_t> begun = BegunBy(replay_, works_, ns);
  const auto is_of = [&](std::optional<size_t> work, uint8_t stage) {
    return work && replay_.works[*work].stage == stage;
  };
  Cause last = *cause;
  for (const size_t each : begun) {
    const Work& task = replay_.works[each];
    if (!task.is_task() || each == waiter || task.finish_ns <= last.ns ||
        task.finish_ns > ns)
      continue;
    const bool has_own_work =
        std::any_of(begun.begin(), begun.end(), [&](size_t other) {
          return is_of(other, task.stage) && !replay_.works[other].is_task();
        });
    if (!has_own_work || is_of(cause->work, task.stage) ||
        is_of(waiter, task.stage))
      last = {*task.finish_ns, each};
  }
  return last;
}

std::optional<Cause> Dependencies::OfWork(size_t number, uint64_t until) const {
  const Work& work = replay_.works[number];
  std::optional<Cause> cause = LastInput(work.inputs, until);
  if (!cause && IsNested(work)) return Cause{work.start_ns, work.parent};
  if (!cause && work.is_task()) {
    for (const size_t each : BegunBy(replay_, works_, work.start_ns)) {
      const Work& submitter = replay_.works[each];
      if (!submitter.is_task() && submitter.stage == work.stage)
        cause = Cause{std::min(submitter.finish_ns.value_or(work.start_ns),
                               work.start_ns),
                      each};
    }
  }
  if (!cause)
    cause = Nearest(work.start_ns, work.finish_ns.value_or(until), number);
  return AfterTasks(cause, work.start_ns, number);
}

std::optional<Cause> Dependencies::OfEvent(size_t number) const {
  const report::TraceEvent& event = replay_.events[number];
  const uint64_t ns = event.ns();
  // The innermost work that its thread was in, or the task that it just
  // reported.
  std::set<size_t> ended;
  auto at = std::lower_bound(events_.begin(), events_.end(), number);
  for (ptrdiff_t seen = 0; at != events_.begin() && seen < kMostCandidates;
       ++seen) {
    const report::TraceEvent& earlier = replay_.events[*--at];
    const std::optional<size_t>& work = replay_.work_of[*at];
    if (!work || earlier.thread() != event.thread()) continue;
    if (earlier.kind() == report::TraceKind::TaskEnd &&
        event.kind() == report::TraceKind::Emit && ended.empty() &&
        earlier.ns() <= ns)
      return Cause{earlier.ns(), work};
    if (earlier.kind() == report::TraceKind::End) ended.insert(*work);
    if (earlier.kind() == report::TraceKind::Begin && ended.count(*work) == 0 &&
        replay_.works[*work].finish_ns >= ns)
      return Cause{ns, work};
  }
  std::optional<Cause> cause = Nearest(ns, ns, std::nullopt);
  if (event.kind() == report::TraceKind::Emit) return cause;
  // A packet that its thread took outside any work, unless work followed there.
  std::vector<Input> inputs;
  std::copy_if(loose_inputs_.begin(), loose_inputs_.end(),
               std::back_inserter(inputs), [&](const Input& input) {
                 const report::TraceEvent& consumption =
                     replay_.events[input.consumption];
                 const Work* last = cause && cause->work
                                        ? &replay_.works[*cause->work]
                                        : nullptr;
                 return consumption.thread() == event.thread() &&
                        (last == nullptr || last->start_ns < consumption.ns());
               });
  const std::optional<Cause> input = LastInput(inputs, ns);
  if (input && input->work) return AfterTasks(input, ns, std::nullopt);
  return cause ? cause : Nearest(ns, UINT64_MAX, std::nullopt);
}

}  // namespace opscope::analysis
