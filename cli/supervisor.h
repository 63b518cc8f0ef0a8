// Runs inferences on a thread of their own, so that Ctrl-C and the time limit
// work even when the runtime never returns.

#ifndef OPSCOPE_CLI_SUPERVISOR_H_
#define OPSCOPE_CLI_SUPERVISOR_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

namespace opscope::cli {

class Supervisor {
 public:
  enum class Outcome : uint8_t {
    kFinished,
    kInterrupted,
    // One inference took longer than the time limit.
    kTimedOut,
    // The runtime aborted, and has said when.
    kAborted,
  };

  struct Result {
    Outcome outcome = Outcome::kFinished;
    // The work did not stop when cancelled. It is still using its interpreter,
    // so the program must end without running destructors.
    bool abandoned = false;
  };

  // `seconds` limits each inference.
  explicit Supervisor(double seconds) : limit_(seconds) {}

  // Returns when `work` does, or is abandoned, and rethrows what it throws.
  // `cancel` should end the running inference. Shows progress on a terminal.
  Result Run(const std::function<void()>& work,
             const std::function<void()>& cancel);

  // The rest is for `work`.
  bool is_stopping() const;
  // The time limit holds between these two.
  void StartInference() { running_since_ = Clock::now(); }
  void EndInference() { running_since_ = Clock::time_point::max(); }
  void SetProgress(uint64_t inference, uint64_t planned) {
    inference_ = inference;
    planned_ = planned;
  }

 private:
  using Clock = std::chrono::steady_clock;

  const std::chrono::duration<double> limit_;
  std::atomic<Clock::time_point> running_since_{Clock::time_point::max()};
  std::atomic<uint64_t> inference_{0};
  std::atomic<uint64_t> planned_{0};
  std::atomic<bool> stopping_{false};
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_SUPERVISOR_H_
