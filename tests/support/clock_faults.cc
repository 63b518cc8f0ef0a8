#include "opscope/tests/support/clock_faults.h"

#include <atomic>
#include <cstdint>
#include <ctime>

namespace opscope::test {
namespace {

std::atomic<int64_t> wall_error_seconds{0};
std::atomic<int64_t> suspended_seconds{0};

}  // namespace

ClockFaults::~ClockFaults() { wall_error_seconds = suspended_seconds = 0; }

void ClockFaults::SetWallClockError(std::chrono::seconds error) {
  wall_error_seconds = error.count();
}

void ClockFaults::Suspend(std::chrono::seconds length) {
  suspended_seconds += length.count();
}

// The linker's --wrap sends this program's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" int __real_clock_gettime(clockid_t clock, timespec* time);
extern "C" int __wrap_clock_gettime(clockid_t clock, timespec* time) {
  const int result = __real_clock_gettime(clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += wall_error_seconds;
  if (clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME)
    time->tv_sec += suspended_seconds;
  return result;
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace opscope::test
