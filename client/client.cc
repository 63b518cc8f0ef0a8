#include "opscope/client/client.h"

#include <algorithm>
#include <utility>

#include "opscope/client/device.h"
#include "opscope/client/otlp/encoder.h"
#include "opscope/client/system.h"
#include "opscope/profiling/fork_guard.h"
#include "opscope/report/merge.h"
#include "opscope/report/series.h"

namespace opscope::client {
namespace {

// Between samples of memory and heat.
constexpr std::chrono::seconds kSampleInterval(30);

bool IsSampled(double rate) {
  return static_cast<double>(LaunchId() >> 11) * 0x1p-53 < rate;
}

bool HasData(const report::ModelT& model) {
  return !model.events.empty() || !model.losses.empty() ||
         std::any_of(model.plans.begin(), model.plans.end(),
                     [](const auto& plan) {
                       return plan->inferences + plan->last_used_unix_ns > 0;
                     });
}

bool HasData(const report::PipelineT& pipeline) {
  return pipeline.end_to_end || !pipeline.losses.empty() ||
         std::any_of(pipeline.streams.begin(), pipeline.streams.end(),
                     [](const auto& s) { return s->latency != nullptr; }) ||
         std::any_of(pipeline.stages.begin(), pipeline.stages.end(),
                     [](const auto& stage) {
                       return stage->run || stage->tasks ||
                              !stage->drops.empty();
                     });
}

template <typename T>
void RemoveIdle(report::List<T>& list) {
  list.erase(std::remove_if(list.begin(), list.end(),
                            [](const auto& each) { return !HasData(*each); }),
             list.end());
}

template <typename Source>
void TakeFrom(std::vector<std::shared_ptr<Source>>& sources,
              report::ReportT& window) {
  for (auto source = sources.begin(); source != sources.end();) {
    const bool is_orphan = source->use_count() == 1;
    (*source)->Report(Reader::kClient, /*reset=*/true,
                      [&](report::ReportT& part) {
                        RemoveIdle(part.models);
                        RemoveIdle(part.pipelines);
                        report::MergeReport(part, window);
                        return true;
                      });
    source = is_orphan ? sources.erase(source) : source + 1;
  }
}

}  // namespace

Client::Client(std::string folder, ClientOptions options)
    : options_(std::move(options)),
      spool_(std::move(folder), options_.limits),
      device_(DescribeDevice()),
      is_sampled_(IsSampled(options_.sample_rate)),
      beacon_(std::make_shared<Beacon>()),
      consent_(options_.consent),
      window_start_unix_ns_(profiling::UnixNs()),
      window_due_(Clock::now() + options_.interval) {
  beacon_->is_killed = options_.config.is_disabled;
  if (options_.config.is_disabled) return;
  CollectCrashes();
  OnSwitched(/*was_recording=*/true);
  if (options_.has_thread)
    worker_.emplace(std::chrono::nanoseconds(0), [this] { return Work(); });
}

Client::~Client() {
  is_stopping_ = true;
  worker_.reset();
  try {
    const std::lock_guard lock(window_mutex_);
    CloseWindow(/*is_last=*/true);
  } catch (const std::exception&) {
    losses_.clear();  // Out of memory, with nobody left to tell.
  }
  beacon_->breadcrumbs.Disarm();
}

void Client::CollectCrashes() {
  Breadcrumbs::Collect(spool_.folder(), [&](report::ReportT& launch) {
    for (const auto& crash : launch.window->crashes)
      report::Append(crashes_, *crash);
    // A launch that was not sampled left no resource.
    if (launch.window->resource.empty() || !IsRecording()) return;
    launch.end_unix_ns = profiling::UnixNs();
    std::string error;
    spool_.Add(launch, losses_, error);
  });
}

void Client::Add(std::shared_ptr<Monitor> monitor) {
  const std::lock_guard lock(window_mutex_);
  monitors_.push_back(std::move(monitor));
}

void Client::Add(std::shared_ptr<Tracer> tracer) {
  const std::lock_guard lock(window_mutex_);
  tracers_.push_back(std::move(tracer));
}

void Client::SetConsent(Consent consent) {
  const std::lock_guard lock(window_mutex_);
  const bool was_recording = IsRecording();
  consent_ = consent;
  OnSwitched(was_recording);
}

void Client::SetEnabled(bool enabled) {
  const std::lock_guard lock(window_mutex_);
  const bool was_recording = IsRecording();
  beacon_->is_killed = !enabled || options_.config.is_disabled;
  OnSwitched(was_recording);
}

void Client::OnSwitched(bool was_recording) {
  if (consent_ == Consent::kWithdrawn) {
    spool_.Erase();
    losses_.clear();
  }
  if (!IsRecording()) return beacon_->breadcrumbs.Disarm();
  if (!was_recording) TakeWindow();  // What was measured meanwhile stays here.
  report::ReportT launch = EmptyWindow();
  if (!is_sampled_) launch.window.reset();
  if (!spool_.MakeFolder() ||
      !beacon_->breadcrumbs.Arm(spool_.folder(), launch)) {
    report::AddLoss("no_breadcrumb", 1, losses_);
  }
  upload_due_ = Clock::now();
  if (worker_) worker_->Wake();
}

report::ReportT Client::EmptyWindow() const {
  report::ReportT window;
  window.start_unix_ns = window.end_unix_ns = window_start_unix_ns_;
  window.launch = LaunchId();
  report::Append(window.devices, device_);
  for (report::TagT& tag : otlp::ResourceOf(window, options_.config.resource)) {
    report::Append(report::Ensure(window.window).resource, std::move(tag));
  }
  return window;
}

report::ReportT Client::TakeWindow() {
  report::ReportT window = EmptyWindow();
  {
    const profiling::ForkGuard guard;
    TakeFrom(tracers_, window);
    TakeFrom(monitors_, window);
  }
  // Windows follow each other, even if the clock is set back.
  window.start_unix_ns = window_start_unix_ns_;
  window_start_unix_ns_ = window.end_unix_ns =
      std::max(profiling::UnixNs(), window_start_unix_ns_ + 1);
  window_due_ = Clock::now() + options_.interval;
  return window;
}

std::string Client::CloseWindow(bool is_last) {
  report::AddLoss("out_of_memory", broken_windows_, losses_);
  broken_windows_ = 1;  // Until this one is safe.
  report::ReportT window = TakeWindow();
  // Losses alone wait for data, or a server that rejects them would never rest.
  const bool has_data = !window.models.empty() || !window.pipelines.empty() ||
                        (is_last && !losses_.empty());
  std::string error;
  if (has_data && is_sampled_ && IsRecording())
    spool_.Add(window, losses_, error);
  broken_windows_ = 0;
  upload_due_ = Clock::now();
  return error;
}

bool Client::MayUpload() const {
  return consent_ == Consent::kGiven && !beacon_->is_killed && !is_stopping_ &&
         options_.transport && options_.config.has_endpoint();
}

std::string Client::Upload(bool eager, Uploader::Deadline deadline) {
  const std::unique_lock upload_lock(upload_mutex_, std::try_to_lock);
  if (!upload_lock) return "another thread is uploading";
  {
    const std::lock_guard lock(window_mutex_);
    upload_due_.reset();
  }
  if (!MayUpload()) return "";
  const Uploader::Result result =
      uploader_.Run(eager, deadline, [this] { return !MayUpload(); });
  const std::lock_guard lock(window_mutex_);
  if (result.retry_ns)
    upload_due_ = Clock::now() + std::chrono::nanoseconds(*result.retry_ns);
  if (consent_ == Consent::kWithdrawn) return "";
  for (const auto& loss : result.losses)
    report::AddLoss(loss->reason, loss->count, losses_);
  return result.problem;
}

std::chrono::nanoseconds Client::Poll() {
  std::unique_lock lock(window_mutex_);
  if (Clock::now() >= window_due_) {
    CloseWindow(/*is_last=*/false);
  } else if (!beacon_->is_killed) {
    const profiling::ForkGuard guard;
    for (const auto& monitor : monitors_) monitor->SampleSystem();
  }
  if (upload_due_ && Clock::now() >= *upload_due_) {
    lock.unlock();
    Upload(/*eager=*/false, std::nullopt);
    lock.lock();
  }
  const Clock::time_point due =
      std::min(window_due_, upload_due_.value_or(window_due_));
  return std::clamp<std::chrono::nanoseconds>(
      due - Clock::now(), std::chrono::milliseconds(1), kSampleInterval);
}

std::chrono::nanoseconds Client::Work() noexcept try {
  std::unique_lock lock(flush_mutex_);
  if (const uint64_t asked = flushes_asked_; asked > flushes_done_) {
    lock.unlock();
    std::string problem = Upload(/*eager=*/true, std::nullopt);
    lock.lock();
    flush_problem_ = std::move(problem);
    flushes_done_ = asked;
    flushed_.notify_all();
  }
  lock.unlock();
  return Poll();
} catch (const std::exception&) {
  return kSampleInterval;  // Out of memory.
}

Client::Flushed Client::Flush(std::chrono::milliseconds timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  Flushed flushed;
  {
    const std::lock_guard lock(window_mutex_);
    flushed.spool_problem = CloseWindow(/*is_last=*/false);
  }
  if (!MayUpload()) return flushed;
  if (!worker_) {
    flushed.upload_problem = Upload(/*eager=*/true, deadline);
    return flushed;
  }
  // On its own thread, the deadline holds even if the transport ignores it.
  std::unique_lock lock(flush_mutex_);
  const uint64_t mine = ++flushes_asked_;
  worker_->Wake();
  const bool is_done = flushed_.wait_until(
      lock, deadline, [&] { return flushes_done_ >= mine; });
  flushed.upload_problem =
      is_done ? flush_problem_ : "the upload is still going on";
  return flushed;
}

}  // namespace opscope::client
