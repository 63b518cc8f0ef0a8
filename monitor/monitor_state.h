// What all attachments of one monitor record into. Thread-safe.

#ifndef OPSCOPE_MONITOR_MONITOR_STATE_H_
#define OPSCOPE_MONITOR_MONITOR_STATE_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "opscope/delegates/catalog.h"
#include "opscope/delegates/interpreter_view.h"
#include "opscope/monitor/crumb.h"
#include "opscope/monitor/slow_inference_detector.h"
#include "opscope/platform/exit.h"
#include "opscope/profiling/event_buffer.h"
#include "opscope/profiling/memory_history.h"
#include "opscope/profiling/statistics.h"
#include "opscope/report/paths.h"

namespace opscope::monitor {

enum class Level : uint8_t { kOff, kInferences, kNodes, kKernels };

struct MonitorOptions {
  static constexpr uint32_t kMaxWarmUp = 250;

  Level level = Level::kKernels;
  // Inferences per interpreter, signature and placement that stay out of the
  // percentiles.
  uint32_t warm_up = 3;
  // The share of inference time that XNNPACK's kernel detail may cost.
  double kernel_budget = 0.0005;
  // The heap, in bytes, within which input shapes are kept apart; 0 is the
  // default.
  uint64_t memory_budget = 0;
  // For report::MeetsExpectation; empty if the app did not say.
  std::string expected_delegate;
  // Empty if the app did not say.
  std::string model_version;
};

class MonitorState {
 public:
  MonitorState(std::string_view name, const MonitorOptions& options)
      : name_(name),
        options_(options),
        level_(options.level),
        catalog_(options.expected_delegate, options.memory_budget) {}
  ~MonitorState() { Crumb::ReleaseAll(this); }

  const std::string& name() const { return name_; }
  const MonitorOptions& options() const { return options_; }
  // An inference keeps the level that it started with.
  Level level() const {
    return is_killed_.load(std::memory_order_relaxed)
               ? Level::kOff
               : level_.load(std::memory_order_relaxed);
  }
  // By a client's kill switch.
  void set_killed(bool is_killed) { is_killed_ = is_killed; }
  void set_level(Level level) {
    level_.store(level, std::memory_order_relaxed);
  }

  profiling::Statistics& statistics() { return statistics_; }
  profiling::EventBufferPool& buffers() { return buffers_; }
  delegates::Catalog& catalog() { return catalog_; }
  profiling::MemoryHistory& memory() { return memory_; }
  SlowInferenceDetector& slow_detector() { return slow_detector_; }

  // The kSteady and kFirstRun flags of `run`.
  uint32_t FlagsOf(delegates::InterpreterView::Run run) const;

  void SetCrumbFiles(std::shared_ptr<CrumbFiles> files) {
    crumb_files_ = std::move(files);
  }
  // Null without a client.
  Crumb* ClaimCrumb(Phase phase, uint64_t fingerprint) {
    return crumb_files_ != nullptr ? Crumb::Claim(this, *crumb_files_, phase,
                                                  crumb_name_, fingerprint)
                                   : nullptr;
  }

  // How many of a placement's inferences save their crumb.
  uint32_t first_inferences() const {
    return std::clamp<uint32_t>(options_.warm_up, 1, 3);
  }
  void OnNewInterpreter() { ++interpreters_; }
  // A global may have attached the monitor in its own constructor. It has been
  // made by the time that another thread infers, which is when exit matters.
  void OnInferenceStart() {
    uintptr_t creator = creator_thread_.load(std::memory_order_relaxed);
    if (creator != 0 && creator != platform::CurrentThread() &&
        creator_thread_.compare_exchange_strong(creator, 0))
      platform::WatchForExit();
  }

  // The app's marks around set-up on this thread.
  void BeginPhase(Phase phase, std::string_view label);
  void EndPhase();
  // That of the phase in progress, or null.
  Crumb* PhaseCrumb() const { return Crumb::FindSetUp(this); }

  // The app's marks around a call of Invoke on this thread.
  void BeginCall();
  void EndCall();
  // Whether this thread is between marks, with no inference started yet.
  bool IsCallStarting() const;
  // Ties a starting inference to the marks. Returns the first mark's time, if
  // this is the first inference since then.
  std::optional<uint64_t> JoinCall(const profiling::Plan& plan, uint32_t flags);
  // Keeps the marked call out of the percentiles.
  void ExcludeCall();

  // Ends the event buffer's inference, with its evidence, and gives the event
  // buffer back. Without `start_ticks`, the start was not seen. `end_ticks` may
  // move, as SlowInferenceDetector::Finish says.
  report::Pace EndInference(profiling::EventBuffer& buffer,
                            const profiling::Plan& plan,
                            const profiling::SizeClass* size_class,
                            std::optional<uint64_t> start_ticks,
                            uint64_t& end_ticks, bool past_warm_up,
                            uint32_t code);

 private:
  bool IsFirstAllocation();

  const std::string name_;
  // Without a path, which a crumb would cut before its last part.
  const std::string_view crumb_name_ = name_.size() > Crumb::kMaxModelBytes
                                           ? report::LastPartOf(name_)
                                           : name_;
  const MonitorOptions options_;
  std::atomic<Level> level_;
  std::atomic<bool> is_killed_{false};
  std::shared_ptr<CrumbFiles> crumb_files_;
  // 0 once another thread has run an inference.
  std::atomic<uintptr_t> creator_thread_{platform::CurrentThread()};
  std::atomic<uint64_t> interpreters_{0};
  std::atomic<uint64_t> saved_allocations_{0};
  delegates::Catalog catalog_;
  profiling::Statistics statistics_;
  profiling::EventBufferPool buffers_{statistics_};
  profiling::MemoryHistory memory_;
  SlowInferenceDetector slow_detector_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_MONITOR_STATE_H_
