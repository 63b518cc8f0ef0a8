// What each piece of a frame's work had to wait for. docs/pipelines.md has the
// rules.

#ifndef OPSCOPE_ANALYSIS_TRACE_DEPENDENCIES_H_
#define OPSCOPE_ANALYSIS_TRACE_DEPENDENCIES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "opscope/analysis/trace/replay.h"

namespace opscope::analysis {

// The moment at which something could go on.
struct Cause {
  uint64_t ns = 0;
  // The work or task that had got so far by then; null if the frame came from
  // outside.
  std::optional<size_t> work;
  // The event that emitted the packet, if it came as one.
  std::optional<size_t> emission;
  // An event that it needs is not in the capture.
  bool is_lost = false;
};

// Of one frame. It points into the replay.
class Dependencies {
 public:
  // Indexed by the replay's numbers for frames.
  static std::vector<Dependencies> OfEachFrame(const Replay& replay);

  // In the order of the replay.
  const std::vector<size_t>& events() const { return events_; }
  // In the order of their starts.
  const std::vector<size_t>& works() const { return works_; }

  // Whether it lies inside other work on this frame.
  bool IsNested(const Work& work) const;

  // What `work` needed last, to get as far as `until`. It may be work on
  // another frame that emitted this one's packet. Nothing if it came first.
  std::optional<Cause> OfWork(size_t work, uint64_t until) const;
  // The same for a delivery, a drop, or an emission outside any work.
  std::optional<Cause> OfEvent(size_t event) const;

 private:
  Dependencies(const Replay& replay, size_t life)
      : replay_(replay), life_(life) {}

  std::optional<Cause> LastInput(const std::vector<Input>& inputs,
                                 uint64_t until) const;
  std::optional<Cause> Nearest(uint64_t ns, uint64_t ends_by,
                               std::optional<size_t> waiter) const;
  std::optional<Cause> AfterTasks(std::optional<Cause> cause, uint64_t ns,
                                  std::optional<size_t> waiter) const;

  const Replay& replay_;
  size_t life_;
  std::vector<size_t> events_;
  std::vector<size_t> works_;
  std::vector<Input> loose_inputs_;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_TRACE_DEPENDENCIES_H_
