#include "opscope/profiling/fork_guard.h"

#include <pthread.h>

#include <atomic>

namespace opscope::profiling {
namespace {

std::mutex mutex;
std::atomic<void (*)()> child_action{nullptr};

std::mutex& RegisteredMutex() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                     [] {
                       if (const auto action = child_action.load()) action();
                       mutex.unlock();
                     });
  return mutex;
}

}  // namespace

ForkGuard::ForkGuard() : lock_(RegisteredMutex()) {}

void ForkGuard::SetChildAction(void (*action)()) { child_action = action; }

}  // namespace opscope::profiling
