#include "opscope/monitor/inference_profiler.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "opscope/monitor/phases.h"
#include "opscope/runtime/names.h"

namespace opscope::monitor {

using delegates::Exposure;
using delegates::InterpreterView;
using delegates::SubgraphProfiler;
using profiling::BoundedName;
using profiling::Loss;
using telemetry::TelemetrySource;
using telemetry::TelemetryStatusCode;

InferenceProfiler::InferenceProfiler(MonitorState& state,
                                     std::string_view runtime_version)
    : sampler_(state.options().kernel_budget),
      state_(state),
      probe_(state.catalog(), runtime_version, *this, chain_limit_) {
  state_.OnNewInterpreter();
}

InferenceProfiler::~InferenceProfiler() {
  if (crumb_ != nullptr) crumb_->Release();
  if (buffer_ == nullptr) return;
  EndChain();
  while (depth_ > 0) EndStep();
  buffer_->open_kernels().Abandon();
  profiling::EventBufferPool::GiveBack(*buffer_);
}

// The interpreter's begins and ends.

uint32_t InferenceProfiler::Begin(const char* name, int64_t node,
                                  int64_t subgraph) {
  if (probe_.IsDelegateSpan()) return BeginKernel(name, node, subgraph);
  if (!IsHolder()) {
    if (probe_.is_blind() || !TryStartInference(subgraph))
      return BeginCounted(name, node);
  } else {
    EndChain();
    reporting_subgraph_ = nullptr;
    if (view_ != nullptr && view_->stale()) FollowPlanChange();
  }
  if (level_ == Level::kOff && plan_->is_flat_cpu && depth_ == 0) {
    chain_limit_.store(kIgnoreNodes, std::memory_order_relaxed);
    return kIgnoredHandle;
  }
  return BeginStep(node, subgraph);
}

uint32_t InferenceProfiler::BeginCounted(const char* name, int64_t node) {
  if (!probe_.is_blind()) counter_.OnBegin();  // Otherwise no end would come.
  const std::optional<uint32_t> label = probe_.labels().Mute(name, node);
  return label ? kLabelledHandle + *label : kCountedHandle;
}

uint32_t InferenceProfiler::BeginStep(int64_t node, int64_t subgraph) {
  uint32_t handle = kNodeHandle;
  SubgraphProfiler* subgraph_profiler = ProfilerOf(subgraph);
  const profiling::SubgraphPlacement* placement =
      subgraph_profiler != nullptr ? subgraph_profiler->placement() : nullptr;
  const int32_t position =
      placement != nullptr ? placement->PositionOf(node) : -1;
  if (crumb_ != nullptr) LeaveCrumb(node, subgraph, placement, position);
  if (position >= 0) {
    subgraph_profiler->progress() = {static_cast<int32_t>(node)};
    if (const profiling::Partition* partition =
            placement->PartitionAt(position)) {
      handle = kPartitionHandle | subgraph_profiler->index();
      subgraph_profiler->progress().open_partition = static_cast<int32_t>(node);
      const Exposure exposure = partition->exposure;
      if (exposure == Exposure::kNever ||
          (exposure == Exposure::kWhenSampled && !sampling_)) {
        subgraph_profiler->Mute(static_cast<int32_t>(node), exposure);
      }
    } else if (TryBeginChain(*subgraph_profiler, position)) {
      return handle;
    }
  }
  const bool too_deep = depth_++ >= profiling::kMaxNesting;
  if (step_buffer_ == nullptr) {
    if (level_ >= Level::kNodes) CountUntimed();
  } else if (too_deep) {
    state_.statistics().CountLoss(Loss::kTooDeep);
  } else {
    // The aggregator counts a node that the plan lacks as lost.
    step_buffer_->Begin(
        position >= 0 ? subgraph_profiler->index() : 0,
        position >= 0 ? static_cast<uint32_t>(node) : UINT32_MAX);
  }
  return handle;
}

void InferenceProfiler::CountUntimed() {
  state_.statistics().CountLoss(buffer_ != nullptr ? Loss::kUnknownNode
                                                   : Loss::kOutOfMemory);
}

void InferenceProfiler::LeaveCrumb(
    int64_t node, int64_t subgraph,
    const profiling::SubgraphPlacement* placement, int32_t position) {
  crumb_->SetSubgraph(subgraph);
  crumb_->SetNode(node);
  const profiling::Partition* partition =
      position >= 0 ? placement->PartitionAt(position) : nullptr;
  crumb_->SetDelegate(partition != nullptr
                          ? std::string_view(partition->delegate)
                          : plan_->unannounced_delegate);
}

bool InferenceProfiler::TryBeginChain(const SubgraphProfiler& subgraph_profiler,
                                      int32_t position) {
  const auto subgraph = static_cast<uint16_t>(subgraph_profiler.index());
  if (depth_ >= profiling::kMaxNesting || subgraph >= plan_->subgraphs.size()) {
    return false;
  }
  const profiling::Plan::Subgraph& planned = plan_->subgraphs[subgraph];
  const auto* observed = planned.observed.load(std::memory_order_acquire);
  if (observed == nullptr || planned.placement != subgraph_profiler.placement())
    return false;
  const uint32_t length = std::min(observed->chain_lengths[position],
                                   profiling::EventBuffer::kMaxChain);
  chain_limit_.store(length, std::memory_order_relaxed);
  chain_ = {1, 0, subgraph, &planned.placement->order[position],
            step_buffer_ != nullptr
                ? step_buffer_->BeginChain(subgraph, position, length)
                : nullptr};
  return true;
}

void InferenceProfiler::EndChain() {
  if (chain_.begun == 0) return;
  chain_limit_.store(0, std::memory_order_relaxed);
  const Chain chain = std::exchange(chain_, {});
  const int32_t last_node = chain.nodes[chain.begun - 1];
  ProfilerOf(chain.subgraph)->progress().last_node = last_node;
  std::optional<uint32_t> open_node;
  if (chain.begun > chain.ended) {
    open_node = last_node;
    ++depth_;
  }
  if (step_buffer_ != nullptr) step_buffer_->EndChain(chain.ended, open_node);
}

void InferenceProfiler::EndStep() {
  if (depth_ == 0) return;
  if (--depth_ < profiling::kMaxNesting && step_buffer_ != nullptr)
    step_buffer_->End();
}

void InferenceProfiler::End(uint32_t handle) {
  const bool from_delegate = probe_.IsDelegateSpan();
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
    if (std::exchange(reporting_subgraph_, nullptr) != nullptr)
      own_ticks_ +=
          platform::Elapsed(reporting_start_ticks_, platform::Ticks());
    EndStep();
    if (SubgraphProfiler* subgraph_profiler = ProfilerOf(which)) {
      subgraph_profiler->Unmute();
      subgraph_profiler->progress().open_partition = -1;
    }
  }
}

// An inference's start and end.

bool InferenceProfiler::TryStartInference(int64_t subgraph) {
  uintptr_t nobody = 0;
  if (probe_.is_shared() || counter_.IsCounting() ||
      !holder_.compare_exchange_strong(nobody, platform::CurrentThread(),
                                       std::memory_order_acquire)) {
    return false;
  }
  state_.OnInferenceStart();
  level_ = state_.level();
  const uint64_t entered = level_ != Level::kOff ? platform::Ticks() : 0;
  view_ = probe_.first_view();
  entry_subgraph_ = subgraph;
  plan_ = view_ != nullptr ? &view_->PlanFor(subgraph)
                           : &state_.catalog().unknown_plan();
  const InterpreterView::Run run =
      view_ != nullptr ? view_->CountRun(*plan_) : InterpreterView::Run();
  if (level_ == Level::kOff) return true;
  crumb_ = state_.ClaimCrumb(Phase::kInference, plan_->fingerprint);
  if (crumb_ != nullptr && view_ != nullptr &&
      run.earlier < state_.first_inferences()) {
    crumb_->SetDelegate(plan_->main_delegate);
    crumb_->Save();
  }
  buffer_ = state_.buffers().Borrow();
  if (buffer_ == nullptr) return true;

  uint32_t flags = state_.FlagsOf(run);
  const bool is_new_plan = !plan_->HasRun(subgraph);
  if (level_ >= Level::kNodes && !plan_->subgraphs.empty()) {
    flags |= profiling::kDetailed;
    step_buffer_ = buffer_;
    sampling_ = level_ == Level::kKernels &&
                sampler_.ShouldSample(run.earlier == 0 || is_new_plan,
                                      run.earlier == state_.options().warm_up);
  }
  // An unbracketed first partition has already run, or is running.
  const SubgraphProfiler* entry = ProfilerOf(subgraph);
  const bool starts_now = entry != nullptr && entry->placement() != nullptr &&
                          entry->placement()->IsStartSeen();
  const std::optional<uint64_t> mark = state_.JoinCall(*plan_, flags);
  start_seen_ = starts_now || mark;
  past_warm_up_ = (flags & profiling::kSteady) != 0;
  if (start_seen_) flags |= profiling::kStartSeen;
  buffer_->SetPlan(*plan_);
  const bool starts_at_mark = !starts_now && mark;
  start_ticks_ = starts_at_mark ? *mark : state_.slow_detector().Start();
  buffer_->BeginInference(start_ticks_, flags);
  // Its statistics are allocated now, and not by a later, routine inference.
  if (is_new_plan && view_ != nullptr) buffer_->RequirePromptFold();
  own_ticks_ += platform::Elapsed(
      entered, starts_at_mark ? platform::Ticks() : start_ticks_);
  return true;
}

// Control flow can resize a subgraph, and so repartition it, in mid-inference.
void InferenceProfiler::FollowPlanChange() {
  const profiling::Plan& plan = view_->PlanFor(entry_subgraph_);
  if (&plan == plan_) return;
  plan_ = &plan;
  if (buffer_ != nullptr) buffer_->SetPlan(plan);
}

void InferenceProfiler::OnInvokeStatus(uint32_t code) {
  const uint64_t now = platform::Ticks();
  SubgraphProfiler* subgraph_profiler = probe_.CurrentSubgraphProfiler();
  if (!IsHolder()) {
    if (!probe_.is_blind())
      counter_.OnInvokeStatus(subgraph_profiler, code, now);
    return;
  }

  EndChain();
  if (subgraph_profiler == nullptr && depth_ == 0)
    subgraph_profiler = ProfilerOf(entry_subgraph_);
  if (subgraph_profiler != nullptr) {
    if (code != runtime::kOk) {
      NoteFailure(*subgraph_profiler, code);
    } else {
      subgraph_profiler->view().OnSubgraphRan(
          *subgraph_profiler, *plan_,
          level_ != Level::kOff ? &state_.memory() : nullptr);
    }
    subgraph_profiler->progress() = {};
    reporting_subgraph_ = nullptr;
  }
  if (depth_ == 0 || (subgraph_profiler != nullptr &&
                      subgraph_profiler == ProfilerOf(entry_subgraph_))) {
    FinishInference(now, code);
  }
}

// The innermost subgraph reports a failure first.
void InferenceProfiler::NoteFailure(SubgraphProfiler& subgraph_profiler,
                                    uint32_t code) {
  const int32_t node = subgraph_profiler.progress().last_node;
  if (failure_.node >= 0 || node < 0) return;
  failure_ = {subgraph_profiler.index(), node, false};
  if (subgraph_profiler.live().is_intercepted()) {
    failure_.maybe_after = !subgraph_profiler.progress().node_failed;
  } else if (code != runtime::kCancelled) {
    failure_.maybe_after =
        InterpreterView::HiddenWorkFollows(subgraph_profiler, node);
  } else if (step_buffer_ != nullptr) {
    step_buffer_->DropLastSpan();  // The node began and ended, but did not run.
  }
}

void InferenceProfiler::FinishInference(uint64_t end_ticks, uint32_t code) {
  const bool failed = code != runtime::kOk;
  while (depth_ > 0) EndStep();
  if (failed) {
    // The runtime may now remove every delegate and try again.
    if (view_ != nullptr) view_->MarkAllStale();
    state_.ExcludeCall();
    if (level_ != Level::kOff) {
      LogFailure(state_.statistics(), *plan_, code, failure_);
    }
  }
  if (buffer_ != nullptr) {
    buffer_->AddOwnWork(own_ticks_);
    const report::Pace pace = state_.EndInference(
        *buffer_, *plan_,
        view_ != nullptr ? view_->SizeClassIn(*plan_) : nullptr,
        start_seen_ ? std::optional(start_ticks_) : std::nullopt, end_ticks,
        past_warm_up_, code);
    sampler_.OnInference(platform::TickRate::OfThisMachine().ToNs(
                             platform::Elapsed(start_ticks_, end_ticks)),
                         sampled_kernels_, pace == report::Pace::Slow);
    if (view_ != nullptr) view_->OnInferenceEnd(state_.memory());
  } else if (level_ != Level::kOff) {
    state_.statistics().CountBareInference(failed);
  }
  TakeMessages(state_.statistics());  // They belong to no later failure.
  if (crumb_ != nullptr) std::exchange(crumb_, nullptr)->Release();
  own_ticks_ =
      buffer_ != nullptr ? platform::Elapsed(end_ticks, platform::Ticks()) : 0;
  buffer_ = step_buffer_ = nullptr;
  sampling_ = false;
  sampled_kernels_ = 0;
  reporting_subgraph_ = nullptr;
  failure_ = {};
  chain_limit_.store(0, std::memory_order_relaxed);
  holder_.store(0, std::memory_order_release);
}

// Statuses and settings.

void InferenceProfiler::OnDelegationStatus(uint32_t code) {
  SubgraphProfiler* subgraph_profiler = probe_.CurrentSubgraphProfiler();
  const uint32_t ordinal =
      LogDelegation(state_.statistics(), subgraph_profiler, code);
  Crumb* crumb = state_.PhaseCrumb();
  if (crumb == nullptr || subgraph_profiler == nullptr) return;
  // After its last subgraph, a delegate hands over to the next.
  const bool is_done = subgraph_profiler->view().ProfilerOf(
                           subgraph_profiler->index() + 1) == nullptr;
  if (!is_done) return;
  crumb->SetOrdinal(static_cast<int32_t>(ordinal) + 1);
  crumb->Update();
}

void InferenceProfiler::ReportTelemetryEvent(const char* event_name,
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

void InferenceProfiler::ReportTelemetryOpEvent(const char* event_name,
                                               int64_t op_idx,
                                               int64_t subgraph_idx,
                                               TelemetryStatusCode status) {
  if (SubgraphProfiler::AnswerIdentify(event_name, subgraph_idx) ||
      SubgraphProfiler::TakeEcho(event_name) || state_.level() == Level::kOff) {
    return;
  }
  LogStatus(state_.statistics(), probe_.CurrentSubgraphProfiler(),
            BoundedName(event_name), op_idx, status);
}

void InferenceProfiler::ReportSettings(
    const char* setting_name, const TfLiteTelemetrySettings* settings) {
  if (settings == nullptr || SubgraphProfiler::TakeEcho(setting_name)) return;
  const std::string_view name = BoundedName(setting_name);
  if (name == runtime::kBuilderSettings) {
    probe_.OnInterpreterBuilt();
    counter_.ExpectFirstInferences();
    if (probe_.is_shared()) state_.OnNewInterpreter();
  }
  LogSettings(state_.statistics(), probe_.CurrentSubgraphProfiler(), name,
              *settings);
}

}  // namespace opscope::monitor
