// What the app and the runtime say, on this thread, about work in progress:
// marked phases, and error messages. State is per thread.

#ifndef OPSCOPE_MONITOR_PHASES_H_
#define OPSCOPE_MONITOR_PHASES_H_

#include <cstdarg>
#include <cstdint>
#include <optional>
#include <string_view>

#include "opscope/monitor/monitor_state.h"

namespace opscope::monitor {

// Phases do not nest; `label` names the delegate of a kDelegation.
void BeginPhase(MonitorState& state, Phase phase, std::string_view label);
void EndPhase(MonitorState& state);

// From here on, `statistics` stands for the monitor.

// The runtime announces only the end of a delegate's preparation. Its start is
// the app's mark or, while an interpreter is being created, the end of the
// delegate before.
class DelegationClock {
 public:
  // Call on each ModifyGraphWithDelegate status. `frame` is the caller's frame
  // address: statuses from one call of the runtime all have the same.
  DelegationClock(const profiling::Statistics& statistics, const void* frame,
                  bool from_probe);
  DelegationClock(const DelegationClock&) = delete;
  DelegationClock& operator=(const DelegationClock&) = delete;
  // Starts the next delegate's time, after our own work.
  ~DelegationClock();

  std::optional<uint64_t> ns() const { return ns_; }
  // The whole process's growth in that time.
  std::optional<int64_t> grown_bytes() const { return grown_bytes_; }
  // Empty unless the app has marked this delegation.
  std::string_view label() const { return label_; }

 private:
  std::optional<uint64_t> ns_;
  std::optional<int64_t> grown_bytes_;
  std::string_view label_;
};

// Keeps the start of what the runtime says, for the status that follows.
void NoteMessage(const profiling::Statistics& statistics, const char* format,
                 va_list arguments);
// What it has said since the last call; valid until its next message.
std::string_view TakeMessages(const profiling::Statistics& statistics);

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_PHASES_H_
