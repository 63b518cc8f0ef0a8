#include "opscope/cli/supervisor.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <future>
#include <thread>
#include <utility>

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

void Supervisor::StartRound(uint64_t runs) {
  round_runs_ = runs;
  started_before_round_ = started_;
}

bool Supervisor::StartInference() {
  const Clock::time_point now = Clock::now();
  const uint64_t in_round = started_ - started_before_round_;
  if (in_round == 0) round_start_ = now;
  if (stopping_ || interrupted || in_round == round_runs_ ||
      (limit_all_ && (now - round_start_) * signatures_.load() >= limit_)) {
    return false;
  }
  last_start_ = now;
  ++started_;
  return true;
}

Supervisor::Result Supervisor::Run(const std::function<void()>& work,
                                   const std::function<void()>& cancel) {
  std::signal(SIGINT, OnSignal);
  std::signal(SIGTERM, OnSignal);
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
                 started_ == 0 ? "Preparing the model"
                               : fmt::format("Inference {} of {}",
                                             started_.load(), planned()));
    }
    if (stopping_) {
      if (now - stop_time >= kTimeToFinish && started_ > 0) cancel();
      result.abandoned = now - stop_time >= kTimeToGiveUp;
    } else if (interrupted) {
      stopping_ = true;
      stop_time = now;
    } else if (started_ > 0 && now - last_start_.load() >= limit_) {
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
