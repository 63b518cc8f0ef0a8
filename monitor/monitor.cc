#include "opscope/monitor/monitor.h"

#include <algorithm>
#include <utility>

#include "opscope/monitor/report_builder.h"
#include "opscope/platform/device.h"
#include "opscope/platform/exit.h"
#include "opscope/platform/system.h"

namespace opscope::monitor {

Monitor::Monitor(std::string_view name, const MonitorOptions& options)
    : device_(platform::DescribeDevice()),
      state_(name, options),
      unread_(options.client_state != nullptr) {
  platform::Epoch::OfThisProcess();  // Fixes it before the first inference.

  SampleMemory();
}

void Monitor::StartAnewInChild() {
  state_.buffers().Flush();
  state_.statistics().ClearInChild();
  state_.memory().ContinueInChild();
  platform::Renew(unread_, report_mutex_.ReleaseInChild(),
                  /*has_client=*/false);
}

bool Monitor::AddProfiler(TfLiteTelemetryProfilerStruct* profiler) {
  const std::lock_guard lock(attachments_mutex_);
  if (has_attached_) return false;
  guests_.push_back(std::make_unique<telemetry::StructProfiler>(profiler));
  return true;
}

Attachment& Monitor::Attach(std::string_view runtime_version) {
  const std::lock_guard lock(attachments_mutex_);
  if (!std::exchange(has_attached_, true)) platform::WatchForExit();
  return *attachments_.emplace_back(
      std::make_unique<Attachment>(*this, state_, runtime_version, guests_));
}

void Monitor::Release(const Attachment& attachment) {
  const std::lock_guard lock(attachments_mutex_);
  const auto found =
      std::find_if(attachments_.rbegin(), attachments_.rend(),
                   [&](const auto& own) { return own.get() == &attachment; });
  if (found != attachments_.rend()) attachments_.erase(std::next(found).base());
}

std::vector<const profiling::SubgraphPlacement*> Monitor::LatestPlacements() {
  const std::lock_guard lock(attachments_mutex_);
  std::vector<const profiling::SubgraphPlacement*> placements;
  for (size_t i = attachments_.size(); i > 0 && placements.empty(); --i) {
    placements = attachments_[i - 1]->probe().LatestPlacements();
  }
  return placements;
}

void Monitor::SampleMemory() {
  if (const std::optional<uint64_t> bytes = platform::ProcessBytes()) {
    state_.memory().AddProcess(*bytes);
  }
}

void Monitor::SampleSystem(const std::string& system_root) {
  SampleMemory();
  state_.slow_detector().SetSystemHeat(platform::ReadHeat(system_root));
}

bool Monitor::Report(Reader reader, bool reset, const Deliver& deliver) {
  const std::lock_guard lock(report_mutex_);
  return unread_.Read(
      reader, reset,
      [this](bool clear, report::ReportT& report) { Collect(clear, report); },
      [this](report::ReportT& report) { Complete(report); }, deliver);
}

void Monitor::Collect(bool reset, report::ReportT& report) {
  ReportBuilder builder(state_.name(), state_.options().model_version, report);
  state_.buffers().Flush();
  state_.statistics().Read(reset, builder);
}

void Monitor::Complete(report::ReportT& report) {
  report::Append(report.devices, device_);
  SampleSystem();
  ReportBuilder builder(state_.name(), state_.options().model_version, report);
  const std::lock_guard lock(attachments_mutex_);
  for (auto newest = attachments_.rbegin(); newest != attachments_.rend();
       ++newest) {
    const delegates::Probe& probe = (*newest)->probe();
    builder.AddIdleInterpreter(probe.LatestPlacements(),
                               probe.runtime_version(),
                               state_.options().expected_delegate);
  }
  for (size_t i = 0; i < report.models.size(); ++i) {
    const profiling::Plan* plan =
        state_.catalog().FindPlanOfModel(report.models[i]->fingerprint);
    if (plan == nullptr || report.models[i]->plans.empty()) continue;
    std::vector<const profiling::SubgraphPlacement*> placements;
    for (const auto& subgraph : plan->subgraphs)
      placements.push_back(subgraph.placement);
    builder.AddIdleInterpreter(placements, plan->description.runtime_version,
                               plan->description.expected_delegate);
  }
  builder.Finish();
  const report::MemoryHistoryT memory = state_.memory().Read();
  for (const auto& model : report.models)
    report::Ensure(model->memory) = memory;
}

}  // namespace opscope::monitor
