// Sends a spool's windows, and remembers when not to. Not thread-safe.

#ifndef OPSCOPE_CLIENT_UPLOADER_H_
#define OPSCOPE_CLIENT_UPLOADER_H_

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "opscope/client/otlp/exchange.h"
#include "opscope/client/spool.h"

namespace opscope::client {

// The requests of `window` that `sent` does not cover. For a signal with none,
// `sent` becomes kAllSent.
std::vector<otlp::Request> UnsentRequests(const report::ReportT& window,
                                          const otlp::Tags& attributes,
                                          Progress& sent);

// Each signal fails, waits and recovers by itself.
class Uploader {
 public:
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  struct Result {
    // Why windows are left; empty if none is, or another process has them.
    std::string problem;
    // When to try again, if that can help.
    std::optional<uint64_t> retry_ns;
    // Why a request was dropped or an item rejected, if any was.
    std::string rejection;
    // Whether the server took or rejected any request.
    bool has_sent = false;
    report::List<report::LossT> losses;
  };

  // It borrows all three.
  Uploader(const Spool& spool, const otlp::Config& config,
           const otlp::Transport& transport)
      : spool_(spool), config_(config), transport_(transport) {}

  // With `eager`, it does not wait out its own backoff, but still the server's.
  Result Run(bool eager, Deadline deadline,
             const std::function<bool()>& is_cancelled);

 private:
  struct SignalState {
    // Also in the spool, for other processes and the next start.
    Backoff backoff;
    std::string problem = "an earlier upload failed";
    // Until its next request in this run; 0 if it may be sent now.
    uint64_t wait_ns = 0;
  };

  // One call of Run.
  struct Attempt {
    // Milliseconds; 0 without a deadline, and empty once it must stop.
    std::optional<int32_t> TimeLeft() const;

    Deadline deadline;
    const std::function<bool()>& is_cancelled;
    Result result;
  };

  void LoadBackoff(otlp::Signal signal, bool eager);
  bool CanMakeProgress(const Progress& sent) const;
  void SendWindow(Spool::Entry& entry, Progress& sent, Attempt& attempt);
  // Whether the request has been dealt with.
  bool Send(const otlp::Request& request, Attempt& attempt);
  void BackOff(otlp::Signal signal, const otlp::Outcome& outcome);
  void ExplainWhatIsLeft(const Progress& sent, Result& result) const;

  const Spool& spool_;
  const otlp::Config& config_;
  const otlp::Transport& transport_;
  // Indexed by otlp::Signal.
  std::array<SignalState, otlp::kSignals> signals_;
  // Windows whose files could not be renamed or removed, with their progress.
  std::vector<Spool::Entry> unmarked_;
};

}  // namespace opscope::client

#endif  // OPSCOPE_CLIENT_UPLOADER_H_
