// Closes windows over a process's monitors and pipelines, spools and uploads
// them. Thread-safe. In a child of `fork`, it must not be used or destroyed.

#ifndef OPSCOPE_CLIENT_CLIENT_H_
#define OPSCOPE_CLIENT_CLIENT_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "opscope/client/monitor.h"
#include "opscope/client/spool.h"
#include "opscope/client/tracer.h"
#include "opscope/client/uploader.h"
#include "opscope/client/worker.h"

namespace opscope::client {

enum class Consent : uint8_t { kUnknown, kGiven, kWithdrawn };

struct ClientOptions {
  otlp::Config config;
  // Empty to keep everything on the device.
  otlp::Transport transport;
  SpoolLimits limits;
  std::chrono::milliseconds interval = std::chrono::minutes(5);
  bool has_thread = true;
  double sample_rate = 1;
  Consent consent = Consent::kUnknown;
};

class Client {
 public:
  struct Flushed {
    // Each is empty if all went well, or there was nothing to do.
    std::string spool_problem;
    std::string upload_problem;
  };

  Client(std::string folder, ClientOptions options);
  // Spools the open window, and uploads nothing.
  ~Client();

  const std::shared_ptr<Beacon>& beacon() const { return beacon_; }
  // Those of earlier launches that this client found.
  const report::List<report::CrashT>& crashes() const { return crashes_; }
  const std::string& warnings() const { return options_.config.warnings; }

  // Each is let go once the client is its last owner, and has read it.
  void Add(std::shared_ptr<Monitor> monitor);
  void Add(std::shared_ptr<Tracer> tracer);

  void SetConsent(Consent consent);
  void SetEnabled(bool enabled);

  // Does what is due, and returns the time until more is.
  std::chrono::nanoseconds Poll();
  // Closes the window, and uploads for at most `timeout`.
  Flushed Flush(std::chrono::milliseconds timeout);

 private:
  using Clock = std::chrono::steady_clock;

  bool IsRecording() const {
    return consent_ != Consent::kWithdrawn && !beacon_->is_killed;
  }
  bool MayUpload() const;

  // These need `window_mutex_`.
  report::ReportT EmptyWindow() const;
  report::ReportT TakeWindow();
  std::string CloseWindow(bool is_last);
  void OnSwitched(bool was_recording);

  void CollectCrashes();
  std::string Upload(bool eager, Uploader::Deadline deadline);
  std::chrono::nanoseconds Work() noexcept;

  const ClientOptions options_;
  const Spool spool_;
  const report::DeviceT device_;
  const bool is_sampled_;
  const std::shared_ptr<Beacon> beacon_;
  report::List<report::CrashT> crashes_;
  std::atomic<Consent> consent_;
  std::atomic<bool> is_stopping_{false};

  // Never held during a request.
  std::mutex window_mutex_;
  std::vector<std::shared_ptr<Monitor>> monitors_;
  std::vector<std::shared_ptr<Tracer>> tracers_;
  uint64_t window_start_unix_ns_;
  Clock::time_point window_due_;
  std::optional<Clock::time_point> upload_due_;
  // They go with the next window that is written.
  report::List<report::LossT> losses_;
  // Closed with an exception, and not in `losses_` yet.
  uint64_t broken_windows_ = 0;

  std::mutex upload_mutex_;
  Uploader uploader_{spool_, options_.config, options_.transport};

  // Flushes that wait for the worker.
  std::mutex flush_mutex_;
  std::condition_variable flushed_;
  uint64_t flushes_asked_ = 0;
  uint64_t flushes_done_ = 0;
  std::string flush_problem_;
  std::optional<Worker> worker_;
};

}  // namespace opscope::client

#endif  // OPSCOPE_CLIENT_CLIENT_H_
