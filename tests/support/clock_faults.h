// Moves the clocks that opscope reads, for all threads.

#ifndef OPSCOPE_TESTS_SUPPORT_CLOCK_FAULTS_H_
#define OPSCOPE_TESTS_SUPPORT_CLOCK_FAULTS_H_

#include <chrono>

namespace opscope::test {

// The clocks are true again once it is gone.
class ClockFaults {
 public:
  ClockFaults() = default;
  ClockFaults(const ClockFaults&) = delete;
  ClockFaults& operator=(const ClockFaults&) = delete;
  ~ClockFaults();

  // From now on the wall clock is this far ahead; negative for behind.
  void SetWallClockError(std::chrono::seconds error);
  // As if the device had slept: only the monotonic clock stands still.
  void Suspend(std::chrono::seconds length);
};

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_CLOCK_FAULTS_H_
