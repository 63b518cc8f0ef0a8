// The app's marks around a call of Invoke. State is per thread.

#ifndef OPSCOPE_MONITOR_CALL_MARKS_H_
#define OPSCOPE_MONITOR_CALL_MARKS_H_

#include <cstdint>
#include <string_view>

#include "opscope/monitor/monitor_state.h"

namespace opscope::monitor {

// `signature` may be empty; a long one is cut.
void BeginCall(const MonitorState& state, std::string_view signature);
void EndCall(MonitorState& state);

// Whether this thread is between marks, with no inference started yet.
bool IsCallStarting(const MonitorState& state);
// Ties a starting inference to the marks. If it is the first since then, its
// plan gets the signature's name, and the result is the first mark's ticks.
// Else 0.
uint64_t JoinCall(const MonitorState& state, const profiling::Plan& plan,
                  uint32_t flags);
// An inference of so many ticks has ended.
void AddToCall(const MonitorState& state, uint64_t ticks);
// Keeps the marked call out of the percentiles.
void ExcludeCall(const MonitorState& state);

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_CALL_MARKS_H_
