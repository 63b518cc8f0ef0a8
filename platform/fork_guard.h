// Keeps a child of `fork` from inheriting a half-made change, or a lock that is
// held by a thread that the child does not have. Thread-safe.

#ifndef OPSCOPE_PLATFORM_FORK_GUARD_H_
#define OPSCOPE_PLATFORM_FORK_GUARD_H_

#include <functional>

namespace opscope::platform {

// While one lives, `fork` waits, so keep it brief and never hold it across I/O
// or a call into the app. They nest, and do not exclude each other.
class ForkGuard {
 public:
  ForkGuard() { Enter(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() { Leave(); }

  // For a holder whose life is not a scope.
  static void Enter();
  static void Leave();
};

// While one lives, its action runs in the child of each `fork`, before that
// call returns. Declare it after the members that the action uses. The action
// must not throw.
class ForkHandler {
 public:
  explicit ForkHandler(std::function<void()> in_child);
  ForkHandler(const ForkHandler&) = delete;
  ForkHandler& operator=(const ForkHandler&) = delete;
  ~ForkHandler();

  // What the system calls.
  static void RunAllInChild();

 private:
  const std::function<void()> in_child_;
  ForkHandler* previous_ = nullptr;
  ForkHandler* next_ = nullptr;
};

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_FORK_GUARD_H_
