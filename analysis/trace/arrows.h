// The arrows of a trace: one for each packet, and for each other dependency.

#ifndef OPSCOPE_ANALYSIS_TRACE_ARROWS_H_
#define OPSCOPE_ANALYSIS_TRACE_ARROWS_H_

#include <cstdint>
#include <map>
#include <vector>

#include "opscope/analysis/trace/replay.h"

namespace opscope::analysis {

struct Arrows {
  struct Ends {
    std::vector<uint64_t> out;
    std::vector<uint64_t> in;
  };

  // Each arrow takes the number after `last_number`, which it raises.
  Arrows(const Replay& replay, uint64_t& last_number);

  // By the replay's numbers. An event has some if it is no part of any work, or
  // came after the start of the work that it would point to.
  std::map<size_t, Ends> of_works;
  std::map<size_t, Ends> of_events;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_TRACE_ARROWS_H_
