#include "opscope/platform/fork_guard.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "opscope/platform/mutex.h"

namespace opscope::platform {
namespace {

// Held by the thread that forks, from before the fork until after it.
Mutex fork_mutex;
std::atomic<bool> is_forking{false};
std::atomic<int> guarding_threads{0};
thread_local int guard_depth = 0;

ForkSafeMutex handlers_mutex;
ForkHandler* first_handler = nullptr;

// The forking thread has a guard only if it forks from a signal handler.
int OwnGuards() { return guard_depth > 0 ? 1 : 0; }

void BeforeFork() {
  fork_mutex.lock();
  is_forking = true;
  while (guarding_threads > OwnGuards())
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  ++guard_depth;  // Lets this thread, and so the handlers, take guards.
}

void AfterFork() {
  --guard_depth;
  is_forking = false;
  fork_mutex.unlock();
}

void AfterForkInChild() {
  ForkHandler::RunAllInChild();
  AfterFork();
  guarding_threads = OwnGuards();  // Others may have been about to back off.
}

__attribute__((constructor)) void WatchForForks() {
  pthread_atfork(BeforeFork, AfterFork, AfterForkInChild);
}

}  // namespace

void ForkGuard::Enter() {
  if (guard_depth++ > 0) return;
  ++guarding_threads;
  while (is_forking) {
    --guarding_threads;
    const std::lock_guard wait_for_the_fork(fork_mutex);
    ++guarding_threads;
  }
}

void ForkGuard::Leave() {
  if (--guard_depth == 0) --guarding_threads;
}

ForkHandler::ForkHandler(std::function<void()> in_child)
    : in_child_(std::move(in_child)) {
  const std::lock_guard lock(handlers_mutex);
  next_ = std::exchange(first_handler, this);
  if (next_ != nullptr) next_->previous_ = this;
}

ForkHandler::~ForkHandler() {
  const std::lock_guard lock(handlers_mutex);
  (previous_ != nullptr ? previous_->next_ : first_handler) = next_;
  if (next_ != nullptr) next_->previous_ = previous_;
}

void ForkHandler::RunAllInChild() {
  for (ForkHandler* each = first_handler; each != nullptr; each = each->next_)
    each->in_child_();
}

}  // namespace opscope::platform
