// The inference profiler's handling of what delegates report from inside a
// partition.

#include <algorithm>
#include <optional>
#include <utility>

#include "opscope/monitor/inference_profiler.h"
#include "opscope/runtime/names.h"

namespace opscope::monitor {

using delegates::SubgraphProfiler;
using profiling::BoundedName;
using profiling::Loss;

namespace {

// Twelve days in microseconds; more could overflow a sum.
constexpr uint64_t kMaxAmount = uint64_t{1} << 40;

bool AreModelNodes(const OpscopeVendorWork& work,
                   const profiling::SubgraphPlacement& placement) {
  const size_t count = placement.graph->node_count();
  return static_cast<uint32_t>(work.node_count) <=
             profiling::kMaxNodesPerKernel &&
         std::all_of(work.nodes, work.nodes + work.node_count, [&](int node) {
           return static_cast<size_t>(node) < count;
         });
}

}  // namespace

InferenceProfiler::Reporter InferenceProfiler::FindReporter(int64_t subgraph) {
  if (!IsHolder()) {
    if (probe_.is_shared() || state_.level() != Level::kKernels) return {};
    // A first partition without a bracket starts the inference by reporting.
    const SubgraphProfiler* origin = probe_.CurrentSubgraphProfiler();
    const bool starts_inference =
        origin != nullptr &&
        (state_.IsCallStarting() || driver_ == platform::CurrentThread()) &&
        !origin->live().is_inside_delegate_prepare() &&
        origin->placement() != nullptr &&
        origin->placement()->IsUnbracketedAt(0);
    if (!starts_inference || !TryStartInference(subgraph)) {
      state_.statistics().CountLoss(Loss::kOutsideInference);
      return {};
    }
  }
  if (level_ != Level::kKernels) return {};
  if (step_buffer_ == nullptr) {
    CountUntimed();
    return {};
  }
  EndChain();

  SubgraphProfiler* subgraph_profiler = ProfilerOf(subgraph);
  if (const auto* placement = subgraph_profiler != nullptr
                                  ? subgraph_profiler->placement()
                                  : nullptr) {
    const SubgraphProfiler::Progress& progress = subgraph_profiler->progress();
    const bool bracketed = progress.open_partition >= 0;
    const int32_t position =
        placement->PositionOf(progress.last_node) + (bracketed ? 0 : 1);
    // Of two unbracketed partitions in a row, either may be speaking.
    if (bracketed ? placement->PartitionAt(position) != nullptr
                  : placement->IsUnbracketedAt(position) &&
                        !placement->IsUnbracketedAt(position + 1)) {
      return {subgraph_profiler, placement->order[position],
              placement->PartitionAt(position)};
    }
  }
  state_.statistics().CountLoss(Loss::kUnknownNode);
  return {};
}

void InferenceProfiler::AddKernel(const Reporter& reporter,
                                  const profiling::KernelIdentity& identity,
                                  uint64_t amount) {
  const auto subgraph =
      static_cast<uint16_t>(reporter.subgraph_profiler->index());
  if (std::exchange(reporter.subgraph_profiler->progress().reporting_partition,
                    reporter.node) != reporter.node) {
    step_buffer_->StartSampledRun(subgraph, reporter.node);
  }
  step_buffer_->AddKernel(subgraph, reporter.node, identity, amount);
}

uint32_t InferenceProfiler::BeginKernel(const char* name, int64_t index,
                                        int64_t subgraph) {
  const Reporter reporter = FindReporter(subgraph);
  if (reporter.subgraph_profiler == nullptr) return kNoEvent;
  CheckEventType(reporter, name);
  const std::optional<uint16_t> id = step_buffer_->open_kernels().Begin(
      BoundedName(name), index, reporter.subgraph_profiler->index(),
      reporter.node);
  if (id) return kKernelHandle | *id;
  state_.statistics().CountLoss(Loss::kTooDeep);
  return kNoEvent;
}

void InferenceProfiler::EndKernel(uint32_t handle) {
  const auto id = static_cast<uint16_t>(handle);
  const auto ended = step_buffer_ != nullptr && handle - id == kKernelHandle
                         ? step_buffer_->open_kernels().End(id)
                         : std::nullopt;
  if (!ended) return state_.statistics().CountLoss(Loss::kUnbalanced);
  AddKernel({ProfilerOf(ended->span.subgraph), ended->span.partition},
            {ended->span.index, ended->span.name()},
            platform::TickRate::OfThisMachine().ToNs(ended->self_ticks));
}

void InferenceProfiler::ReportOpInvokeEvent(const char* op_name,
                                            uint64_t elapsed_time,
                                            int64_t op_idx,
                                            int64_t subgraph_idx) {
  profiling::KernelIdentity identity = {op_idx, BoundedName(op_name)};
  const uint64_t amount = std::min(elapsed_time, kMaxAmount);
  if (IsHolder() && reporting_subgraph_ != nullptr &&
      reporting_subgraph_->index() == subgraph_idx) {
    ++sampled_kernels_;
    return AddKernel(
        {reporting_subgraph_, reporting_subgraph_->progress().open_partition},
        identity, amount * 1000);
  }
  if (SubgraphProfiler::TakeEcho(op_name)) return;
  const Reporter reporter = FindReporter(subgraph_idx);
  if (reporter.subgraph_profiler == nullptr) return;
  const std::string_view delegate = reporter.partition->delegate;
  if (delegate != runtime::kXnnpackDelegate) {
    CheckEventType(reporter, op_name);
  } else {
    ++sampled_kernels_;
    if (reporter.subgraph_profiler->progress().open_partition >= 0)
      reporting_subgraph_ = reporter.subgraph_profiler;
    reporting_start_ticks_ = platform::Ticks();
  }
  const bool is_cycles = delegate == runtime::kHexagonDelegate;
  if (is_cycles) identity.unit = report::Unit::Cycles;
  AddKernel(reporter, identity, is_cycles ? amount : amount * 1000);
}

void InferenceProfiler::OnVendorMessage(SubgraphProfiler& origin,
                                        const OpscopeVendorMessage& message) {
  if (message.kind != kOpscopeVendorWork) {
    return LogVendorMessage(state_.statistics(), origin, message);
  }
  const Reporter reporter = FindReporter(origin.index());
  if (reporter.subgraph_profiler == nullptr || message.work == nullptr) return;
  const OpscopeVendorWork& work = *message.work;
  profiling::KernelIdentity identity = {0, BoundedName(work.name),
                                        BoundedName(work.lane)};
  if (work.kind <= kOpscopeWorkDownload) {
    identity.work = static_cast<report::Work>(work.kind);
  }
  if (work.nodes != nullptr && work.node_count != 0) {
    if (AreModelNodes(work, *reporter.subgraph_profiler->placement())) {
      identity.index = work.nodes[0];
      identity.nodes = work.nodes;
      identity.node_count = work.node_count;
    } else {
      LogMisuse(state_.statistics(), origin, report::Misuse::BadNode,
                identity.name);
    }
  }
  if (work.end < work.begin) {
    return LogMisuse(state_.statistics(), origin,
                     report::Misuse::EndsBeforeItBegins, identity.name);
  }
  if (work.ticks_per_second != 0) {
    return AddKernel(reporter, identity, OpscopeVendorWorkNs(&work));
  }
  identity.unit = report::Unit::Cycles;
  AddKernel(reporter, identity,
            std::min(work.end - work.begin, kMaxAmount * 1000));
}

void InferenceProfiler::CheckEventType(const Reporter& reporter,
                                       const char* name) {
  if (reporter.partition->bracketed &&
      !reporter.subgraph_profiler->live().is_intercepted() &&
      SubgraphProfiler::Current() == reporter.subgraph_profiler &&
      SubgraphProfiler::CurrentType() ==
          EventType::DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT &&
      reporter.partition->delegate != runtime::kGpuDelegate) {
    LogMisuse(state_.statistics(), *reporter.subgraph_profiler,
              report::Misuse::ProfiledInBracket, BoundedName(name));
  }
}

}  // namespace opscope::monitor
