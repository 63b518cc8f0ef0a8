// A capture's events put in order, and paired into work. It points into the
// report.

#ifndef OPSCOPE_ANALYSIS_TRACE_REPLAY_H_
#define OPSCOPE_ANALYSIS_TRACE_REPLAY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::analysis {

struct NestedInference {
  uint64_t start_ns = 0;
  uint64_t ns = 0;
  uint64_t plan_key = 0;
  uint32_t thread = 0;
  std::vector<report::Span> spans;
};

// A packet, as its consumer got it.
struct Input {
  uint8_t stream = 0;
  int64_t frame = 0;
  // Among the replay's events: its Consume, and its Emit. The second is unknown
  // for a back edge, or if it is not in the capture.
  size_t consumption = 0;
  std::optional<size_t> emission;
};

// One call of a stage, or one task on a lane.
struct Work {
  // Of its beginning.
  report::TraceKind kind = report::TraceKind::Begin;
  uint8_t stage = 0;
  uint8_t lane = 0;
  int64_t frame = 0;
  uint32_t thread = 0;
  // An end tells its start, if the beginning was overwritten.
  uint64_t start_ns = 0;
  std::optional<uint64_t> finish_ns;
  // Its frame's number in the replay; none for opening and closing.
  std::optional<size_t> life;
  // The work that it nests in.
  std::optional<size_t> parent;
  bool has_token = false;
  std::vector<Input> inputs;

  bool is_task() const { return kind == report::TraceKind::TaskBegin; }
};

struct Replay {
  explicit Replay(const report::CaptureT& capture);

  // Empty for 0.
  std::string StageName(uint8_t number) const;
  std::string StreamName(uint8_t number) const;
  std::string Label(uint8_t number) const;

  const report::CaptureT& capture;
  // In the order in which they were recorded, each once.
  std::vector<report::TraceEvent> events;
  // Parallel to them: the work that each begins, ends or belongs to.
  std::vector<std::optional<size_t>> work_of;
  // And the frame that each is about. Frames are numbered from 0, since an id
  // may be used again.
  std::vector<std::optional<size_t>> life_of;
  size_t lives = 0;
  std::vector<Work> works;
  // Those that were consumed outside any work.
  std::vector<Input> loose_inputs;
  std::vector<NestedInference> inferences;
  // The earliest time and the lowest frame; 0 without events.
  uint64_t base_ns = 0;
  int64_t base_frame = 0;
};

// Whether the event's `frame` is one.
bool HasFrame(const report::TraceEvent& event);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_TRACE_REPLAY_H_
