// The tracker's handling of what delegates report from inside a partition.

#include <algorithm>
#include <optional>
#include <utility>

#include "opscope/monitor/tracker.h"
#include "opscope/runtime/names.h"

namespace opscope::monitor {

using delegates::Tap;
using profiling::BoundedName;
using profiling::Loss;

namespace {

// Twelve days in microseconds; more could overflow a sum.
constexpr uint64_t kMaxAmount = uint64_t{1} << 40;

bool AreModelNodes(const OpscopeVendorWork& work,
                   const profiling::Layout& layout) {
  const size_t count = layout.graph->description.nodes.size();
  return static_cast<uint32_t>(work.node_count) <=
             profiling::kMaxNodesPerKernel &&
         std::all_of(work.nodes, work.nodes + work.node_count, [&](int node) {
           return static_cast<size_t>(node) < count;
         });
}

}  // namespace

Tracker::Reporter Tracker::FindReporter(int64_t subgraph) {
  if (!IsHolder()) {
    if (probe_.is_shared() || recording_.level() != Level::kKernels) return {};
    // A first partition without a bracket starts the inference by reporting.
    const Tap* origin = probe_.CurrentTap();
    const bool starts_inference =
        origin != nullptr &&
        (recording_.IsCallStarting() || driver_ == platform::CurrentThread()) &&
        !origin->live().is_inside_delegate_prepare() &&
        origin->layout() != nullptr && origin->layout()->IsUnbracketedAt(0);
    if (!starts_inference || !TryStartInference(subgraph)) {
      recording_.statistics().CountLoss(Loss::kOutsideInference);
      return {};
    }
  }
  if (level_ != Level::kKernels) return {};
  if (timer_ == nullptr) {
    CountUntimed();
    return {};
  }
  EndChain();

  Tap* tap = TapOf(subgraph);
  if (const auto* layout = tap != nullptr ? tap->layout() : nullptr) {
    const Tap::Progress& progress = tap->progress();
    const bool bracketed = progress.open_partition >= 0;
    const int32_t position =
        layout->PositionOf(progress.last_node) + (bracketed ? 0 : 1);
    // Of two unbracketed partitions in a row, either may be speaking.
    if (bracketed ? layout->PartitionAt(position) != nullptr
                  : layout->IsUnbracketedAt(position) &&
                        !layout->IsUnbracketedAt(position + 1)) {
      return {tap, layout->description.steps[position]->node,
              layout->PartitionAt(position)};
    }
  }
  recording_.statistics().CountLoss(Loss::kUnknownNode);
  return {};
}

void Tracker::AddKernel(const Reporter& reporter,
                        const profiling::KernelIdentity& identity,
                        uint64_t amount) {
  const auto subgraph = static_cast<uint16_t>(reporter.tap->index());
  if (std::exchange(reporter.tap->progress().reporting_partition,
                    reporter.node) != reporter.node) {
    timer_->StartSampledRun(subgraph, reporter.node);
  }
  timer_->AddKernel(subgraph, reporter.node, identity, amount);
}

uint32_t Tracker::BeginKernel(const char* name, int64_t index,
                              int64_t subgraph) {
  const Reporter reporter = FindReporter(subgraph);
  if (reporter.tap == nullptr) return kNoEvent;
  CheckEventType(reporter, name);
  const std::optional<uint16_t> id = timer_->open_kernels().Begin(
      BoundedName(name), index, reporter.tap->index(), reporter.node);
  if (id) return kKernelHandle | *id;
  recording_.statistics().CountLoss(Loss::kTooDeep);
  return kNoEvent;
}

void Tracker::EndKernel(uint32_t handle) {
  const auto id = static_cast<uint16_t>(handle);
  const auto ended = timer_ != nullptr && handle - id == kKernelHandle
                         ? timer_->open_kernels().End(id)
                         : std::nullopt;
  if (!ended) return recording_.statistics().CountLoss(Loss::kUnbalanced);
  AddKernel({TapOf(ended->span.subgraph), ended->span.partition},
            {ended->span.index, ended->span.name()},
            platform::TickRate::OfThisMachine().ToNs(ended->self_ticks));
}

void Tracker::ReportOpInvokeEvent(const char* op_name, uint64_t elapsed_time,
                                  int64_t op_idx, int64_t subgraph_idx) {
  profiling::KernelIdentity identity = {op_idx, BoundedName(op_name)};
  const uint64_t amount = std::min(elapsed_time, kMaxAmount);
  if (IsHolder() && burst_ != nullptr && burst_->index() == subgraph_idx) {
    ++sampled_kernels_;
    return AddKernel({burst_, burst_->progress().open_partition}, identity,
                     amount * 1000);
  }
  if (Tap::TakeEcho(op_name)) return;
  const Reporter reporter = FindReporter(subgraph_idx);
  if (reporter.tap == nullptr) return;
  const std::string_view delegate = reporter.partition->delegate;
  if (delegate != runtime::kXnnpackDelegate) {
    CheckEventType(reporter, op_name);
  } else {
    ++sampled_kernels_;
    if (reporter.tap->progress().open_partition >= 0) burst_ = reporter.tap;
    burst_start_ticks_ = platform::Ticks();
  }
  const bool is_cycles = delegate == runtime::kHexagonDelegate;
  if (is_cycles) identity.unit = report::Unit::Cycles;
  AddKernel(reporter, identity, is_cycles ? amount : amount * 1000);
}

void Tracker::OnVendorMessage(Tap& origin,
                              const OpscopeVendorMessage& message) {
  if (message.kind != kOpscopeVendorWork) {
    return LogVendorMessage(recording_.statistics(), origin, message);
  }
  const Reporter reporter = FindReporter(origin.index());
  if (reporter.tap == nullptr || message.work == nullptr) return;
  const OpscopeVendorWork& work = *message.work;
  profiling::KernelIdentity identity = {0, BoundedName(work.name),
                                        BoundedName(work.lane)};
  if (work.kind <= kOpscopeWorkDownload) {
    identity.work = static_cast<report::Work>(work.kind);
  }
  if (work.nodes != nullptr && work.node_count != 0) {
    if (AreModelNodes(work, *reporter.tap->layout())) {
      identity.index = work.nodes[0];
      identity.nodes = work.nodes;
      identity.node_count = work.node_count;
    } else {
      LogMisuse(recording_.statistics(), origin, report::Misuse::BadNode,
                identity.name);
    }
  }
  if (work.end < work.begin) {
    return LogMisuse(recording_.statistics(), origin,
                     report::Misuse::EndsBeforeItBegins, identity.name);
  }
  if (work.ticks_per_second != 0) {
    return AddKernel(reporter, identity, OpscopeVendorWorkNs(&work));
  }
  identity.unit = report::Unit::Cycles;
  AddKernel(reporter, identity,
            std::min(work.end - work.begin, kMaxAmount * 1000));
}

void Tracker::CheckEventType(const Reporter& reporter, const char* name) {
  if (reporter.partition->bracketed && !reporter.tap->live().is_hooked() &&
      Tap::Current() == reporter.tap &&
      Tap::CurrentType() ==
          EventType::DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT &&
      reporter.partition->delegate != runtime::kGpuDelegate) {
    LogMisuse(recording_.statistics(), *reporter.tap,
              report::Misuse::ProfiledInBracket, BoundedName(name));
  }
}

}  // namespace opscope::monitor
