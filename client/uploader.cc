#include "opscope/client/uploader.h"

#include <algorithm>
#include <utility>

#include "opscope/client/otlp/encoder.h"
#include "opscope/platform/clock.h"
#include "opscope/report/counts.h"

namespace opscope::client {
namespace {

using Action = otlp::Outcome::Action;

constexpr uint64_t kFirstBackoffNs = 5'000'000'000;
// A wrong address or wrong credentials take a person to put right.
constexpr uint64_t kFirstBackoffAfterRefusalNs = 30'000'000'000;
constexpr Progress kFinished = {kAllSent, kAllSent};

size_t IndexOf(otlp::Signal signal) { return static_cast<size_t>(signal); }

}  // namespace

std::vector<otlp::Request> UnsentRequests(const report::ReportT& window,
                                          const otlp::Tags& attributes,
                                          Progress& sent) {
  std::vector<otlp::Request> requests = otlp::Encode(window, attributes);
  Progress total = {};
  for (const otlp::Request& request : requests)
    ++total[IndexOf(request.signal)];
  if (sent[0] != kAllSent && sent[0] > total[0]) sent[1] = sent[0] - total[0];
  std::vector<otlp::Request> unsent;
  Progress seen = {};
  for (otlp::Request& request : requests) {
    const size_t signal = IndexOf(request.signal);
    if (seen[signal]++ >= sent[signal]) unsent.push_back(std::move(request));
  }
  for (size_t signal = 0; signal < sent.size(); ++signal) {
    if (sent[signal] >= total[signal]) sent[signal] = kAllSent;
  }
  return unsent;
}

std::optional<int32_t> Uploader::Attempt::TimeLeft() const {
  if (is_cancelled()) return std::nullopt;
  if (!deadline) return 0;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(
      *deadline - std::chrono::steady_clock::now());
  if (left.count() <= 0) return std::nullopt;
  return static_cast<int32_t>(left.count());
}

Uploader::Result Uploader::Run(bool eager, Deadline deadline,
                               const std::function<bool()>& is_cancelled) {
  std::vector<Spool::Entry> entries = spool_.List();
  if (entries.empty()) return {};
  LoadBackoff(otlp::Signal::kMetrics, eager);
  LoadBackoff(otlp::Signal::kLogs, eager);
  Attempt attempt = {deadline, is_cancelled};
  const std::vector<Spool::Entry> unmarked = std::exchange(unmarked_, {});
  for (Spool::Entry& entry : entries) {
    Progress sent = entry.sent;
    for (const Spool::Entry& known : unmarked) {
      if (known.unix_ns == entry.unix_ns && known.launch == entry.launch)
        sent = known.sent;
    }
    if (!attempt.TimeLeft()) {
      attempt.result.retry_ns = 0;
    } else if (CanMakeProgress(sent)) {
      SendWindow(entry, sent, attempt);
    }
    if (sent != entry.sent)
      unmarked_.push_back({entry.unix_ns, entry.launch, sent});
    ExplainWhatIsLeft(sent, attempt.result);
  }
  if (attempt.result.retry_ns && attempt.result.problem.empty())
    attempt.result.problem = "there was no time to send everything";
  return std::move(attempt.result);
}

void Uploader::LoadBackoff(otlp::Signal signal, bool eager) {
  SignalState& state = signals_[IndexOf(signal)];
  if (const Backoff shared = spool_.ReadBackoff(signal);
      shared.own_unix_ns > state.backoff.own_unix_ns)
    state.backoff = shared;
  state.wait_ns = platform::Elapsed(
      platform::UnixNs(), std::max(state.backoff.server_unix_ns,
                                   eager ? 0 : state.backoff.own_unix_ns));
  // A longer wait comes from a clock that has been set back.
  if (state.wait_ns > otlp::kMaxWaitNs) state.wait_ns = 0;
}

// By its name alone, since many windows may wait for one signal.
bool Uploader::CanMakeProgress(const Progress& sent) const {
  for (size_t signal = 0; signal < sent.size(); ++signal) {
    if (sent[signal] != kAllSent && signals_[signal].wait_ns == 0) return true;
  }
  return sent == kFinished;
}

void Uploader::ExplainWhatIsLeft(const Progress& sent, Result& result) const {
  for (size_t signal = 0; signal < sent.size(); ++signal) {
    const SignalState& state = signals_[signal];
    if (sent[signal] == kAllSent || state.wait_ns == 0) continue;
    if (result.problem.empty()) result.problem = state.problem;
    result.retry_ns =
        std::min(result.retry_ns.value_or(UINT64_MAX), state.wait_ns);
  }
}

void Uploader::SendWindow(Spool::Entry& entry, Progress& sent,
                          Attempt& attempt) {
  const platform::LockedFile file = spool_.Lock(entry);
  report::ReportT window;
  if (!file || !spool_.Read(entry, file, window, attempt.result.losses)) return;
  const std::vector<otlp::Request> requests = UnsentRequests(window, {}, sent);
  for (size_t i = 0; i < requests.size(); ++i) {
    const otlp::Signal signal = requests[i].signal;
    if (!config_.To(signal).url.empty() && !Send(requests[i], attempt))
      continue;
    uint32_t& count = sent[IndexOf(signal)];
    const bool is_last =
        i + 1 == requests.size() || requests[i + 1].signal != signal;
    count = is_last ? kAllSent : count + 1;
    if (sent != kFinished) spool_.MarkSent(entry, sent);
  }
  if (sent == kFinished && spool_.Remove(entry)) entry.sent = sent;
  if (sent != entry.sent) spool_.MarkSent(entry, sent);
}

bool Uploader::Send(const otlp::Request& request, Attempt& attempt) {
  SignalState& state = signals_[IndexOf(request.signal)];
  if (state.wait_ns > 0) return false;
  Result& result = attempt.result;
  const std::optional<int32_t> time_left_ms = attempt.TimeLeft();
  if (!time_left_ms) {
    result.retry_ns = 0;
    return false;
  }
  const otlp::Outcome outcome = otlp::Send(request, config_, transport_,
                                           *time_left_ms, attempt.is_cancelled);
  const std::string message =
      (request.signal == otlp::Signal::kLogs ? "logs: " : "metrics: ") +
      outcome.message;
  if (outcome.action == Action::kRetry || outcome.action == Action::kRefused) {
    state.problem = message;
    state.wait_ns = 1;
    if (!attempt.is_cancelled()) BackOff(request.signal, outcome);
    return false;
  }
  if (state.backoff.failures > 0)
    spool_.WriteBackoff(request.signal, state.backoff = {});
  const bool is_dropped = outcome.action == Action::kDiscard;
  report::AddLoss("rejected_request", is_dropped ? 1 : 0, result.losses);
  report::AddLoss("rejected_item", outcome.rejected, result.losses);
  result.has_sent = true;
  if (is_dropped || outcome.rejected > 0)
    result.rejection = "data was rejected and is lost; " + message;
  return true;
}

void Uploader::BackOff(otlp::Signal signal, const otlp::Outcome& outcome) {
  SignalState& state = signals_[IndexOf(signal)];
  const uint64_t now = platform::UnixNs();
  const uint64_t asked_ns = outcome.retry_after_ns.value_or(0);
  const uint64_t first_ns = outcome.action == Action::kRefused
                                ? kFirstBackoffAfterRefusalNs
                                : kFirstBackoffNs;
  ++state.backoff.failures;
  state.wait_ns = otlp::WaitNsAfter(outcome, first_ns, state.backoff.failures);
  state.backoff.own_unix_ns = now + state.wait_ns;
  state.backoff.server_unix_ns = asked_ns > 0 ? now + asked_ns : 0;
  spool_.WriteBackoff(signal, state.backoff);
}

}  // namespace opscope::client
