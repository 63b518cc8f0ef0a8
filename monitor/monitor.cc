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
      recording_(name, options),
      ledger_(options.beacon != nullptr) {
  platform::Epoch::OfThisProcess();  // Fixes it before the first inference.

  SampleMemory();
}

void Monitor::StartAnewInChild() {
  recording_.recorders().Flush();
  recording_.statistics().ClearInChild();
  recording_.memory().ContinueInChild();
  platform::Renew(ledger_, report_mutex_.ReleaseInChild(),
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
  return *attachments_.emplace_back(std::make_unique<Attachment>(
      *this, recording_, runtime_version, guests_));
}

void Monitor::Release(const Attachment& attachment) {
  const std::lock_guard lock(attachments_mutex_);
  const auto found =
      std::find_if(attachments_.rbegin(), attachments_.rend(),
                   [&](const auto& own) { return own.get() == &attachment; });
  if (found != attachments_.rend()) attachments_.erase(std::next(found).base());
}

std::vector<const profiling::Layout*> Monitor::LatestLayouts() {
  const std::lock_guard lock(attachments_mutex_);
  std::vector<const profiling::Layout*> layouts;
  for (size_t i = attachments_.size(); i > 0 && layouts.empty(); --i) {
    layouts = attachments_[i - 1]->probe().LatestLayouts();
  }
  return layouts;
}

void Monitor::SampleMemory() {
  if (const std::optional<uint64_t> bytes = platform::ProcessBytes()) {
    recording_.memory().AddProcess(*bytes);
  }
}

void Monitor::SampleSystem(const std::string& system_root) {
  SampleMemory();
  recording_.witness().SetSystemHeat(platform::ReadHeat(system_root));
}

bool Monitor::Report(Reader reader, bool reset, const Deliver& deliver) {
  const std::lock_guard lock(report_mutex_);
  return ledger_.Read(
      reader, reset,
      [this](bool clear, report::ReportT& report) { Collect(clear, report); },
      [this](report::ReportT& report) { Complete(report); }, deliver);
}

void Monitor::Collect(bool reset, report::ReportT& report) {
  ReportBuilder builder(recording_.name(), report);
  recording_.recorders().Flush();
  recording_.statistics().Read(reset, builder);
}

void Monitor::Complete(report::ReportT& report) {
  report::Append(report.devices, device_);
  SampleSystem();
  ReportBuilder builder(recording_.name(), report);
  const std::lock_guard lock(attachments_mutex_);
  for (auto newest = attachments_.rbegin(); newest != attachments_.rend();
       ++newest) {
    const delegates::Probe& probe = (*newest)->probe();
    builder.AddIdleInterpreter(probe.LatestLayouts(), probe.runtime_version(),
                               recording_.options().expected_delegate);
  }
  builder.Finish();
  const report::MemoryHistoryT memory = recording_.memory().Read();
  for (const auto& model : report.models)
    report::Ensure(model->memory) = memory;
}

}  // namespace opscope::monitor
