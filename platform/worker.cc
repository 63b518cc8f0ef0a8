#include "opscope/platform/worker.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <tuple>
#include <utility>

namespace opscope::platform {
namespace {

// A new thread inherits its creator's mask.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    // A fault in the app's transport must still reach its crash reporter.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
      sigdelset(&all, fault);

    pthread_sigmask(SIG_SETMASK, &all, &earlier_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

 private:
  sigset_t earlier_;
};

}  // namespace

Worker::Worker(std::chrono::nanoseconds delay,
               std::function<std::chrono::nanoseconds()> task)
    : process_(getpid()), shared_(std::make_unique<Shared>()) {
  const SignalsBlocked blocked;
  shared_->thread = std::thread(
      [&shared = *shared_, delay, task = std::move(task)]() mutable {
        std::unique_lock lock(shared.mutex);
        while (true) {
          shared.changed.wait_for(
              lock, delay, [&] { return shared.woken || shared.stopping; });
          if (shared.stopping) return;
          shared.woken = false;
          lock.unlock();
          delay = task();
          lock.lock();
        }
      });
}

Worker::~Worker() {
  Stop();
  // In a child of `fork`, its lock and thread are the parent's.
  if (getpid() != process_) std::ignore = shared_.release();
}

void Worker::Stop() {
  if (getpid() != process_ || !shared_->thread.joinable()) return;
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->stopping = true;
  }
  shared_->changed.notify_one();
  shared_->thread.join();
}

void Worker::Wake() {
  if (getpid() != process_) return;
  const std::lock_guard lock(shared_->mutex);
  shared_->woken = true;
  shared_->changed.notify_one();
}

}  // namespace opscope::platform
