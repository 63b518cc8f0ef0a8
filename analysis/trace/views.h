// A capture as lists. Times count from the replay's base.

#ifndef OPSCOPE_ANALYSIS_TRACE_VIEWS_H_
#define OPSCOPE_ANALYSIS_TRACE_VIEWS_H_

#include <cstdint>
#include <optional>

#include "opscope/analysis/render/listing.h"
#include "opscope/analysis/trace/replay.h"

namespace opscope::analysis {

// From `begin_ns` up to, but without, `end_ns`.
struct Window {
  bool Holds(int64_t ns) const { return begin_ns <= ns && ns < end_ns; }

  int64_t begin_ns = INT64_MIN;
  int64_t end_ns = INT64_MAX;
};

// One row per event, in the order of recording.
Listing LogView(const Replay& replay, Window window);

// One row per stage, frame and type, in order of first appearance, with the
// earliest start and finish that lie in the window.
Listing TraceView(const Replay& replay, Window window);

// One row per frame whose first mark lies in the window.
Listing FramesView(const Replay& replay, Window window);

// One more than the highest frame that was begun before `ns`, if any was.
std::optional<int64_t> FrameAfter(const Replay& replay, int64_t ns);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_TRACE_VIEWS_H_
