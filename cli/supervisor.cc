#include "opscope/cli/supervisor.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <future>
#include <thread>
#include <utility>

#include "opscope/cli/abort_note.h"

namespace opscope::cli {
namespace {

constexpr std::chrono::milliseconds kPollInterval{100};
// After Ctrl-C, an inference may finish; after that, it may heed a
// cancellation.
constexpr std::chrono::milliseconds kTimeToFinish{500};
constexpr std::chrono::milliseconds kTimeToGiveUp{2500};

std::atomic<bool> interrupted{false};

void OnSignal(int /*signal*/) { interrupted = true; }

}  // namespace

bool Supervisor::is_stopping() const { return stopping_ || interrupted; }

Supervisor::Result Supervisor::Run(const std::function<void()>& work,
                                   const std::function<void()>& cancel) {
  std::signal(SIGINT, OnSignal);
  std::signal(SIGTERM, OnSignal);
  AbortNote::LeaveExitToAnotherThread();
  std::packaged_task<void()> task(work);
  std::future<void> done = task.get_future();
  std::thread thread(std::move(task));

  const bool show_progress = isatty(STDERR_FILENO) != 0;
  Result result;
  Clock::time_point stop_time;
  while (!result.abandoned &&
         done.wait_for(kPollInterval) != std::future_status::ready) {
    const Clock::time_point now = Clock::now();
    if (show_progress) {
      fmt::print(stderr, "\r\x1b[K{}",
                 inference_ == 0
                     ? "Preparing the model"
                     : fmt::format("Inference {} of {}", inference_.load(),
                                   planned_.load()));
    }
    if (AbortNote::HasAborted()) {
      result = {Outcome::kAborted, /*abandoned=*/true};
    } else if (stopping_) {
      if (now - stop_time >= kTimeToFinish && inference_ > 0) cancel();
      result.abandoned = now - stop_time >= kTimeToGiveUp;
    } else if (interrupted) {
      stopping_ = true;
      stop_time = now;
    } else if (now - running_since_.load() >= limit_) {
      stopping_ = true;
      stop_time = now - kTimeToFinish;
      result.outcome = Outcome::kTimedOut;
    }
  }
  if (show_progress) fmt::print(stderr, "\r\x1b[K");
  if (interrupted) result.outcome = Outcome::kInterrupted;
  if (result.abandoned) {
    thread.detach();
  } else {
    thread.join();
    done.get();
  }
  return result;
}

}  // namespace opscope::cli
