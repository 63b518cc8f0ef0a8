#include "opscope/analysis/trace/arrows.h"

#include <optional>

#include "opscope/analysis/trace/dependencies.h"

namespace opscope::analysis {

Arrows::Arrows(const Replay& replay, uint64_t& last_number) {
  const auto draw = [&](Ends& from, Ends& to) {
    from.out.push_back(++last_number);
    to.in.push_back(last_number);
  };
  const auto follow = [&](const Input& input, std::optional<size_t> consumer) {
    if (!input.emission) return;
    const std::optional<size_t>& producer = replay.work_of[*input.emission];
    if (producer && producer == consumer) return;
    // An arrow joins two starts, and cannot go back in time.
    const uint64_t from_ns = producer ? replay.works[*producer].start_ns
                                      : replay.events[*input.emission].ns();
    draw(producer ? of_works[*producer] : of_events[*input.emission],
         consumer && replay.works[*consumer].start_ns >= from_ns
             ? of_works[*consumer]
             : of_events[input.consumption]);
  };
  for (size_t i = 0; i < replay.works.size(); ++i) {
    for (const Input& input : replay.works[i].inputs) follow(input, i);
  }
  for (const Input& input : replay.loose_inputs) follow(input, std::nullopt);

  for (const Dependencies& frame : Dependencies::OfEachFrame(replay)) {
    for (const size_t i : frame.works()) {
      const std::optional<Cause> cause =
          frame.OfWork(i, replay.works[i].finish_ns.value_or(UINT64_MAX));
      if (cause && cause->work && !cause->emission &&
          cause->work != replay.works[i].parent)
        draw(of_works[*cause->work], of_works[i]);
    }
    for (const size_t i : frame.events()) {
      const report::TraceEvent& event = replay.events[i];
      const bool stands_alone =
          event.kind() == report::TraceKind::Deliver ||
          event.kind() == report::TraceKind::Drop ||
          (event.kind() == report::TraceKind::Emit && event.stage() == 0);
      const std::optional<Cause> cause =
          stands_alone ? frame.OfEvent(i) : std::nullopt;
      if (cause && cause->work) draw(of_works[*cause->work], of_events[i]);
    }
  }
}

}  // namespace opscope::analysis
