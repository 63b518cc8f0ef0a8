#include "opscope/analysis/trace/frames.h"

#include <algorithm>
#include <set>

#include "opscope/analysis/trace/dependencies.h"

namespace opscope::analysis {
namespace {

using report::TraceKind;

uint64_t Since(uint64_t from, uint64_t to) { return to > from ? to - from : 0; }

// Goes back from the frame's end, always to what was needed last.
void TracePath(const Replay& replay, const Dependencies& dependencies,
               std::optional<Cause> cause, Frame& frame) {
  constexpr size_t kMaxSteps = 256;
  if (!cause || !cause->work) return;
  std::vector<PathStep>& path = frame.critical_path;
  if (frame.is_delivered && cause->ns < frame.last_ns)
    path.push_back({"(delivery)", frame.last_ns - cause->ns});
  const uint64_t first_ns = frame.first_ns;
  uint64_t reached_ns = cause->ns;
  std::set<std::pair<size_t, uint64_t>> visited;
  while (cause && cause->work && path.size() < kMaxSteps &&
         visited.emplace(*cause->work, cause->ns).second) {
    const Work& work = replay.works[*cause->work];
    const uint64_t end = std::max(cause->ns, first_ns);
    // It only made the frame, whose latency starts there.
    if (work.start_ns < first_ns && end == first_ns && !path.empty()) break;
    cause = dependencies.OfWork(*cause->work, end);
    reached_ns = std::clamp(cause ? cause->ns : first_ns, first_ns, end);
    // Work that began before its input came was waiting until then.
    const uint64_t start = std::clamp(work.start_ns, reached_ns, end);
    if (cause && !cause->work) reached_ns = first_ns;
    path.push_back(
        {replay.StageName(work.stage) +
             (work.is_task() ? " on " + replay.Label(work.lane) : ""),
         start - reached_ns, end - start});
  }
  std::reverse(path.begin(), path.end());
  frame.is_whole = !(cause && cause->is_lost) &&
                   frame.latency_ns == Since(reached_ns, frame.last_ns);
}

// Nested work counts once.
uint64_t TimeWorked(const Replay& replay, const Dependencies& dependencies) {
  uint64_t ns = 0;
  for (const size_t each : dependencies.works()) {
    const Work& work = replay.works[each];
    if (!dependencies.IsNested(work))
      ns += Since(work.start_ns, work.finish_ns.value_or(0));
  }
  return ns;
}

// Nothing if it was only consumed.
std::optional<Frame> FrameOf(const Replay& replay,
                             const Dependencies& dependencies) {
  std::optional<Frame> frame;
  std::optional<size_t> last;
  for (const size_t i : dependencies.events()) {
    const report::TraceEvent& event = replay.events[i];
    if (event.kind() == TraceKind::Consume) continue;
    const uint64_t start_ns = event.kind() == TraceKind::End
                                  ? Since(event.value(), event.ns())
                                  : event.ns();
    if (!frame) frame = Frame{event.frame(), start_ns, event.ns()};
    if (event.kind() != TraceKind::TaskBegin)
      frame->first_ns = std::min(frame->first_ns, start_ns);
    if (frame->is_delivered) continue;
    if (event.kind() == TraceKind::Deliver) {
      frame->is_delivered = true;
      frame->drop.clear();
      if (event.value() >= 0) frame->latency_ns = event.value();
    } else if (event.kind() == TraceKind::Drop && frame->drop.empty()) {
      frame->drop =
          replay.StageName(event.stage()) + ": " + replay.Label(event.other());
      frame->wasted_ns = event.value();
    } else if (event.kind() != TraceKind::End || !frame->drop.empty()) {
      continue;
    }
    last = i;
  }
  if (!frame || !last) return frame;
  frame->last_ns = std::max(replay.events[*last].ns(), frame->first_ns);
  frame->wasted_ns =
      frame->drop.empty()
          ? 0
          : std::max(frame->wasted_ns, TimeWorked(replay, dependencies));
  TracePath(replay, dependencies,
            replay.work_of[*last] ? Cause{frame->last_ns, replay.work_of[*last]}
                                  : dependencies.OfEvent(*last),
            *frame);
  return frame;
}

}  // namespace

std::vector<Frame> FramesOf(const Replay& replay) {
  std::vector<Frame> frames;
  for (const Dependencies& each : Dependencies::OfEachFrame(replay)) {
    if (std::optional<Frame> frame = FrameOf(replay, each))
      frames.push_back(*std::move(frame));
  }
  std::stable_sort(
      frames.begin(), frames.end(),
      [](const Frame& a, const Frame& b) { return a.first_ns < b.first_ns; });
  return frames;
}

}  // namespace opscope::analysis
