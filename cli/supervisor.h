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
  };

  struct Result {
    Outcome outcome = Outcome::kFinished;
    // The work did not stop when cancelled. It is still using its interpreter,
    // so the program must end without running destructors.
    bool abandoned = false;
  };

  // `seconds` limits each inference and, with `limit_all`, all of them
  // together.
  Supervisor(uint64_t runs, double seconds, bool limit_all)
      : runs_(runs), limit_(seconds), limit_all_(limit_all) {}

  // Returns when `work` does, or is abandoned, and rethrows what it throws.
  // `cancel` should end the running inference. Shows progress on a terminal.
  Result Run(const std::function<void()>& work,
             const std::function<void()>& cancel);

  // For `work`, if it runs several signatures: each has all the runs, and its
  // share of the time.
  void SetSignatures(size_t count) { signatures_ = count; }
  // For `work`: allows so many more inferences, of one signature.
  void StartRound(uint64_t runs);

  // For `work`: whether to start another inference. If so, its time runs until
  // the next call.
  bool StartInference();

  uint64_t started() const { return started_; }
  // The runs of all signatures.
  uint64_t planned() const { return runs_ * signatures_; }
  bool is_stopping() const { return stopping_; }

 private:
  using Clock = std::chrono::steady_clock;

  const uint64_t runs_;
  const std::chrono::duration<double> limit_;
  const bool limit_all_;
  std::atomic<size_t> signatures_{1};
  uint64_t round_runs_ = runs_;
  uint64_t started_before_round_ = 0;
  Clock::time_point round_start_;
  std::atomic<Clock::time_point> last_start_{};
  std::atomic<uint64_t> started_{0};
  std::atomic<bool> stopping_{false};
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_SUPERVISOR_H_
