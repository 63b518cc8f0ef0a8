#include "opscope/monitor/tracker.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "opscope/monitor/phases.h"
#include "opscope/runtime/names.h"

namespace opscope::monitor {

using delegates::Exposure;
using delegates::InterpreterView;
using delegates::Tap;
using profiling::BoundedName;
using profiling::Loss;
using telemetry::TelemetrySource;
using telemetry::TelemetryStatusCode;

Tracker::Tracker(Recording& recording, std::string_view runtime_version)
    : sampler_(recording.options().kernel_budget),
      recording_(recording),
      probe_(recording.catalog(), runtime_version, *this, chain_limit_) {
  recording_.OnNewInterpreter();
}

Tracker::~Tracker() {
  if (crumb_ != nullptr) crumb_->Release();
  if (recorder_ == nullptr) return;
  EndChain();
  while (depth_ > 0) EndStep();
  recorder_->open_kernels().Abandon();
  profiling::RecorderPool::GiveBack(*recorder_);
}

// The interpreter's begins and ends.

uint32_t Tracker::Begin(const char* name, int64_t node, int64_t subgraph) {
  if (probe_.CurrentTap() != nullptr) return BeginKernel(name, node, subgraph);
  if (!IsHolder()) {
    if (probe_.is_blind() || !TryStartInference(subgraph))
      return BeginCounted(name, node);
  } else {
    EndChain();
    burst_ = nullptr;
    if (view_ != nullptr && view_->stale()) FollowPlanChange();
  }
  if (level_ == Level::kOff && plan_->is_flat_cpu && depth_ == 0) {
    chain_limit_.store(kIgnoreNodes, std::memory_order_relaxed);
    return kIgnoredHandle;
  }
  return BeginStep(node, subgraph);
}

uint32_t Tracker::BeginCounted(const char* name, int64_t node) {
  if (!probe_.is_blind()) counter_.OnBegin();  // Otherwise no end would come.
  const std::optional<uint32_t> label = probe_.labels().Mute(name, node);
  return label ? kLabelledHandle + *label : kCountedHandle;
}

uint32_t Tracker::BeginStep(int64_t node, int64_t subgraph) {
  uint32_t handle = kNodeHandle;
  Tap* tap = TapOf(subgraph);
  const profiling::Layout* layout = tap != nullptr ? tap->layout() : nullptr;
  const int32_t position = layout != nullptr ? layout->PositionOf(node) : -1;
  if (crumb_ != nullptr) LeaveCrumb(node, subgraph, layout, position);
  if (position >= 0) {
    tap->progress() = {static_cast<int32_t>(node)};
    if (const report::PartitionT* partition = layout->PartitionAt(position)) {
      handle = kPartitionHandle | tap->index();
      tap->progress().open_partition = static_cast<int32_t>(node);
      const Exposure exposure = delegates::ExposureOf(partition->delegate);
      if (exposure == Exposure::kNever ||
          (exposure == Exposure::kWhenSampled && !sampling_)) {
        tap->Mute(static_cast<int32_t>(node), exposure);
      }
    } else if (TryBeginChain(*tap, position)) {
      return handle;
    }
  }
  const bool too_deep = depth_++ >= profiling::kMaxNesting;
  if (timer_ == nullptr) {
    if (level_ >= Level::kNodes) CountUntimed();
  } else if (too_deep) {
    recording_.statistics().CountLoss(Loss::kTooDeep);
  } else {
    // The folder counts a node that the plan lacks as lost.
    timer_->Begin(position >= 0 ? tap->index() : 0,
                  position >= 0 ? static_cast<uint32_t>(node) : UINT32_MAX);
  }
  return handle;
}

void Tracker::CountUntimed() {
  recording_.statistics().CountLoss(recorder_ != nullptr ? Loss::kUnknownNode
                                                         : Loss::kOutOfMemory);
}

void Tracker::LeaveCrumb(int64_t node, int64_t subgraph,
                         const profiling::Layout* layout, int32_t position) {
  crumb_->SetSubgraph(subgraph);
  crumb_->SetNode(node);
  const report::PartitionT* partition =
      position >= 0 ? layout->PartitionAt(position) : nullptr;
  crumb_->SetDelegate(partition != nullptr ? partition->delegate
                                           : plan_->unannounced_delegate);
}

bool Tracker::TryBeginChain(const Tap& tap, int32_t position) {
  const auto subgraph = static_cast<uint16_t>(tap.index());
  if (depth_ >= profiling::kMaxNesting || subgraph >= plan_->subgraphs.size()) {
    return false;
  }
  const profiling::Plan::Subgraph& planned = plan_->subgraphs[subgraph];
  const auto* observed = planned.observed.load(std::memory_order_acquire);
  if (observed == nullptr || planned.layout != tap.layout()) return false;
  const uint32_t length = std::min(observed->chain_lengths[position],
                                   profiling::Recorder::kMaxChain);
  chain_limit_.store(length, std::memory_order_relaxed);
  chain_ = {1, 0, subgraph, &planned.layout->order[position],
            timer_ != nullptr ? timer_->BeginChain(subgraph, position, length)
                              : nullptr};
  return true;
}

void Tracker::EndChain() {
  if (chain_.begun == 0) return;
  chain_limit_.store(0, std::memory_order_relaxed);
  const Chain chain = std::exchange(chain_, {});
  const int32_t last_node = chain.nodes[chain.begun - 1];
  TapOf(chain.subgraph)->progress().last_node = last_node;
  std::optional<uint32_t> open_node;
  if (chain.begun > chain.ended) {
    open_node = last_node;
    ++depth_;
  }
  if (timer_ != nullptr) timer_->EndChain(chain.ended, open_node);
}

void Tracker::EndStep() {
  if (depth_ == 0) return;
  if (--depth_ < profiling::kMaxNesting && timer_ != nullptr) timer_->End();
}

void Tracker::End(uint32_t handle) {
  const bool from_delegate = probe_.CurrentTap() != nullptr;
  const bool is_labelled = handle / kLabelledHandle == 1;
  if ((is_labelled || handle == kCountedHandle) && !from_delegate) {
    if (is_labelled) probe_.labels().Unmute(handle - kLabelledHandle);
    return counter_.OnEnd();
  }
  if (!IsHolder()) return;
  EndChain();
  if (from_delegate) return EndKernel(handle);
  const auto which = static_cast<uint16_t>(handle);
  if (handle - which == kNodeHandle) {
    EndStep();
  } else if (handle - which == kPartitionHandle) {
    if (std::exchange(burst_, nullptr) != nullptr)
      own_ticks_ += platform::Elapsed(burst_start_ticks_, platform::Ticks());
    EndStep();
    if (Tap* tap = TapOf(which)) {
      tap->Unmute();
      tap->progress().open_partition = -1;
    }
  }
}

// An inference's start and end.

bool Tracker::TryStartInference(int64_t subgraph) {
  uintptr_t nobody = 0;
  if (probe_.is_shared() || counter_.IsCounting() ||
      !holder_.compare_exchange_strong(nobody, platform::CurrentThread(),
                                       std::memory_order_acquire)) {
    return false;
  }
  recording_.OnInferenceStart();
  level_ = recording_.level();
  const uint64_t entered = level_ != Level::kOff ? platform::Ticks() : 0;
  view_ = probe_.first_view();
  entry_subgraph_ = subgraph;
  plan_ = view_ != nullptr ? &view_->PlanFor(subgraph)
                           : &recording_.catalog().unknown_plan();
  const InterpreterView::Run run =
      view_ != nullptr ? view_->CountRun(*plan_) : InterpreterView::Run();
  if (level_ == Level::kOff) return true;
  crumb_ = recording_.ClaimCrumb(Phase::kInference, plan_->fingerprint);
  if (const uint32_t firsts = recording_.first_inferences();
      crumb_ != nullptr && run.earlier < firsts && view_ != nullptr &&
      view_->RunsOfPlacement(*plan_) <= firsts) {
    crumb_->SetDelegate(plan_->main_delegate);
    crumb_->Save();
  }
  recorder_ = recording_.recorders().Borrow();
  if (recorder_ == nullptr) return true;

  uint32_t flags = recording_.FlagsOf(run);
  if (level_ >= Level::kNodes && !plan_->subgraphs.empty()) {
    flags |= profiling::kDetailed;
    timer_ = recorder_;
    sampling_ =
        level_ == Level::kKernels &&
        sampler_.ShouldSample(run.earlier == 0,
                              run.earlier == recording_.options().warm_up);
  }
  // An unbracketed first partition has already run, or is running.
  const Tap* entry = TapOf(subgraph);
  const bool starts_now = entry != nullptr && entry->layout() != nullptr &&
                          entry->layout()->IsStartSeen();
  const std::optional<uint64_t> mark = recording_.JoinCall(*plan_, flags);
  start_seen_ = starts_now || mark;
  past_warm_up_ = (flags & profiling::kSteady) != 0;
  if (start_seen_) flags |= profiling::kStartSeen;
  recorder_->SetPlan(*plan_);
  const bool starts_at_mark = !starts_now && mark;
  start_ticks_ = starts_at_mark ? *mark : recording_.witness().Start();
  recorder_->BeginInference(start_ticks_, flags);
  own_ticks_ += platform::Elapsed(
      entered, starts_at_mark ? platform::Ticks() : start_ticks_);
  return true;
}

// Control flow can resize a subgraph, and so repartition it, in mid-inference.
void Tracker::FollowPlanChange() {
  const profiling::Plan& plan = view_->PlanFor(entry_subgraph_);
  if (&plan == plan_) return;
  plan_ = &plan;
  if (recorder_ != nullptr) recorder_->SetPlan(plan);
}

void Tracker::OnInvokeStatus(uint32_t code) {
  const uint64_t now = platform::Ticks();
  Tap* tap = probe_.CurrentTap();
  if (!IsHolder()) {
    if (!probe_.is_blind()) counter_.OnInvokeStatus(tap, code, now);
    return;
  }

  EndChain();
  if (tap == nullptr && depth_ == 0) tap = TapOf(entry_subgraph_);
  if (tap != nullptr) {
    if (code != runtime::kOk) {
      NoteFailure(*tap, code);
    } else {
      tap->view().OnSubgraphRan(
          *tap, *plan_, level_ != Level::kOff ? &recording_.memory() : nullptr);
    }
    tap->progress() = {};
    burst_ = nullptr;
  }
  if (depth_ == 0 || (tap != nullptr && tap == TapOf(entry_subgraph_))) {
    FinishInference(now, code);
  }
}

// The innermost subgraph reports a failure first.
void Tracker::NoteFailure(Tap& tap, uint32_t code) {
  const int32_t node = tap.progress().last_node;
  if (failure_.node >= 0 || node < 0) return;
  failure_ = {tap.index(), node, false};
  if (tap.live().is_hooked()) {
    failure_.maybe_after = !tap.progress().node_failed;
  } else if (code != runtime::kCancelled) {
    failure_.maybe_after = InterpreterView::HiddenWorkFollows(tap, node);
  } else if (timer_ != nullptr) {
    timer_->DropLastSpan();  // The node began and ended, but did not run.
  }
}

void Tracker::FinishInference(uint64_t end_ticks, uint32_t code) {
  const bool failed = code != runtime::kOk;
  while (depth_ > 0) EndStep();
  if (failed) {
    // The runtime may now remove every delegate and try again.
    if (view_ != nullptr) view_->MarkAllStale();
    recording_.ExcludeCall();
    if (level_ != Level::kOff) {
      LogFailure(recording_.statistics(), *plan_, code, failure_);
    }
  }
  if (recorder_ != nullptr) {
    recorder_->AddOwnWork(own_ticks_);
    const report::Pace pace = recording_.EndInference(
        *recorder_, *plan_,
        start_seen_ ? std::optional(start_ticks_) : std::nullopt, end_ticks,
        past_warm_up_, code);
    sampler_.OnInference(platform::TickRate::OfThisMachine().ToNs(
                             platform::Elapsed(start_ticks_, end_ticks)),
                         sampled_kernels_, pace == report::Pace::Slow);
    if (view_ != nullptr) view_->OnInferenceEnd(recording_.memory());
  } else if (level_ != Level::kOff) {
    recording_.statistics().CountBareInference(failed);
  }
  TakeMessages(recording_.statistics());  // They belong to no later failure.
  if (crumb_ != nullptr) std::exchange(crumb_, nullptr)->Release();
  own_ticks_ = recorder_ != nullptr
                   ? platform::Elapsed(end_ticks, platform::Ticks())
                   : 0;
  recorder_ = timer_ = nullptr;
  sampling_ = false;
  sampled_kernels_ = 0;
  burst_ = nullptr;
  failure_ = {};
  chain_limit_.store(0, std::memory_order_relaxed);
  holder_.store(0, std::memory_order_release);
}

// Statuses and settings.

void Tracker::OnDelegationStatus(uint32_t code) {
  Tap* tap = probe_.CurrentTap();
  const uint32_t ordinal = LogDelegation(recording_.statistics(), tap, code);
  Crumb* crumb = recording_.PhaseCrumb();
  if (crumb == nullptr || tap == nullptr) return;
  // After its last subgraph, a delegate hands over to the next.
  const bool is_done = tap->view().TapOf(tap->index() + 1) == nullptr;
  if (!is_done) return;
  crumb->SetOrdinal(static_cast<int32_t>(ordinal) + 1);
  crumb->Update();
}

void Tracker::ReportTelemetryEvent(const char* event_name,
                                   TelemetryStatusCode status) {
  const std::string_view name = BoundedName(event_name);
  if (status.source == TelemetrySource::TFLITE_INTERPRETER) {
    driver_.store(platform::CurrentThread(), std::memory_order_relaxed);
    if (name == runtime::kInvokeEvent)
      return OnInvokeStatus(status.status_code);
    if (name == runtime::kDelegationEvent) {
      return OnDelegationStatus(status.status_code);
    }
  }
  ReportTelemetryOpEvent(event_name, -1, -1, status);
}

void Tracker::ReportTelemetryOpEvent(const char* event_name, int64_t op_idx,
                                     int64_t subgraph_idx,
                                     TelemetryStatusCode status) {
  if (Tap::AnswerIdentify(event_name, subgraph_idx) ||
      Tap::TakeEcho(event_name) || recording_.level() == Level::kOff) {
    return;
  }
  LogStatus(recording_.statistics(), probe_.CurrentTap(),
            BoundedName(event_name), op_idx, status);
}

void Tracker::ReportSettings(const char* setting_name,
                             const TfLiteTelemetrySettings* settings) {
  if (settings == nullptr || Tap::TakeEcho(setting_name)) return;
  const std::string_view name = BoundedName(setting_name);
  if (name == runtime::kBuilderSettings) {
    probe_.OnInterpreterBuilt();
    counter_.ExpectFirstInferences();
    if (probe_.is_shared()) recording_.OnNewInterpreter();
  }
  LogSettings(recording_.statistics(), probe_.CurrentTap(), name, *settings);
}

}  // namespace opscope::monitor
