// Lets a trace be lined up with the system's.

#ifndef OPSCOPE_PROFILING_CLOCKS_H_
#define OPSCOPE_PROFILING_CLOCKS_H_

#include <unistd.h>

#include "opscope/platform/clock.h"
#include "opscope/report/schema.h"

namespace opscope::profiling {

inline report::ClocksT ReadClocks() {
  report::ClocksT clocks;
  clocks.own_ns = platform::Epoch::OfThisProcess().ToUnixNs(platform::Ticks());
  clocks.boot_ns = platform::UptimeNs();
  clocks.monotonic_ns = platform::MonotonicNs();
  clocks.unix_ns = platform::UnixNs();
  clocks.process_id = getpid();
  return clocks;
}

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_CLOCKS_H_
