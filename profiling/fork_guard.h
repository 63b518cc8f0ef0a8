// Keeps `fork` from copying a lock that one of our own threads holds.

#ifndef OPSCOPE_PROFILING_FORK_GUARD_H_
#define OPSCOPE_PROFILING_FORK_GUARD_H_

#include <mutex>

namespace opscope::profiling {

// While one lives, `fork` waits. They do not nest.
class ForkGuard {
 public:
  ForkGuard();

  // Has `action` called in the child of every later `fork`.
  static void SetChildAction(void (*action)());

 private:
  std::lock_guard<std::mutex> lock_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_FORK_GUARD_H_
