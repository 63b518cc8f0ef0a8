// The library's two kinds of lock, which differ in what `fork` does to them.

#ifndef OPSCOPE_PLATFORM_MUTEX_H_
#define OPSCOPE_PLATFORM_MUTEX_H_

#include <pthread.h>

#include <mutex>
#include <new>

#include "opscope/platform/fork_guard.h"

namespace opscope::platform {

// `fork` does not wait for it, so it may be held for long, or tried by an
// inference. In the child, its owner calls ReleaseInChild or never uses it.
class Mutex {
 public:
  Mutex() = default;
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;

  void lock() {
    ++held_by_this_thread_;
    pthread_mutex_lock(&mutex_);
  }
  bool try_lock() {
    ++held_by_this_thread_;
    if (pthread_mutex_trylock(&mutex_) == 0) return true;
    --held_by_this_thread_;
    return false;
  }
  void unlock() {
    pthread_mutex_unlock(&mutex_);
    --held_by_this_thread_;
  }

  // For a ForkHandler. Returns whether another thread held it; what it guards
  // may then be half changed, and must be abandoned rather than destroyed.
  bool ReleaseInChild() {
    const bool was_held = !try_lock();
    if (!was_held) unlock();
    pthread_mutex_init(&mutex_, nullptr);
    return was_held;
  }

  // True outside the library only in a signal handler that has interrupted it.
  static bool IsAnyHeldByThisThread() { return held_by_this_thread_ > 0; }

 private:
  static inline thread_local int held_by_this_thread_ = 0;

  // Unlike Android's std::mutex it has no destructor, so a global one still
  // works while the process exits.
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

// `fork` waits for it, so the child can use what it guards. The rules of
// ForkGuard hold; its holder must not wait for a report, either.
class ForkSafeMutex {
 public:
  void lock() {
    ForkGuard::Enter();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkGuard::Leave();
  }

 private:
  Mutex mutex_;
};

// Makes `object` anew. With `abandon`, its destructor does not run.
template <typename T, typename... Arguments>
void Renew(T& object, bool abandon, const Arguments&... arguments) {
  if (!abandon) object.~T();
  new (&object) T(arguments...);
}

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_MUTEX_H_
