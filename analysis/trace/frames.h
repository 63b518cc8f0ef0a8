// Each frame's way through a pipeline, as far as a capture holds it.

#ifndef OPSCOPE_ANALYSIS_TRACE_FRAMES_H_
#define OPSCOPE_ANALYSIS_TRACE_FRAMES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opscope/analysis/trace/replay.h"

namespace opscope::analysis {

struct PathStep {
  // "detect", or for its task "detect on GPU".
  std::string stage;
  // Before the stage started, and then until it handed the frame on.
  uint64_t wait_ns = 0;
  uint64_t run_ns = 0;
};

struct Frame {
  int64_t id = 0;
  uint64_t first_ns = 0;
  // Its delivery, or else its drop or last work.
  uint64_t last_ns = 0;
  bool is_delivered = false;
  // "limiter: too many in flight"; empty unless it was dropped and not
  // delivered.
  std::string drop;
  uint64_t wasted_ns = 0;
  // As the pipeline measured it at delivery.
  std::optional<uint64_t> latency_ns;
  // The work that its end had to wait for, from the first.
  std::vector<PathStep> critical_path;
  // Whether the path reaches back to the frame's first mark.
  bool is_whole = false;
};

// In order of their first marks.
std::vector<Frame> FramesOf(const Replay& replay);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_TRACE_FRAMES_H_
