// A thread that does a task now and then.

#ifndef OPSCOPE_PLATFORM_WORKER_H_
#define OPSCOPE_PLATFORM_WORKER_H_

#include <sys/types.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace opscope::platform {

// The thread blocks all signals, and so leaves them to the app. In a child of
// `fork`, which has no such thread, a worker does nothing.
class Worker {
 public:
  // `task` returns the time until its next run, and must not throw. The first
  // run is after `delay`. Throws std::system_error if no thread can be had.
  Worker(std::chrono::nanoseconds delay,
         std::function<std::chrono::nanoseconds()> task);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Waits for a running task, which must not be the caller. One thread at a
  // time.
  void Stop();

  // Runs the task as soon as it can.
  void Wake();

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    bool woken = false;
    bool stopping = false;
    std::thread thread;
  };

  const pid_t process_;
  std::unique_ptr<Shared> shared_;
};

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_WORKER_H_
