#include "opscope/cli/model_run.h"

#include <fmt/core.h>

#include <filesystem>

#include "opscope/cli/abort_note.h"
#include "opscope/cli/files.h"
#include "opscope/runtime/names.h"

namespace opscope::cli {
namespace {

// The name for a delegate that does not give its own.
std::string LabelOf(const std::string& delegate) {
  if (delegate == "xnnpack") return std::string(runtime::kXnnpackDelegate);
  if (delegate == "gpu") return std::string(runtime::kGpuDelegate);
  return std::filesystem::path(delegate).filename();
}

const char* WordsFor(OpscopePhase phase) {
  switch (phase) {
    case kOpscopePhaseModelLoad:
      return "while loading the model";
    case kOpscopePhaseDelegation:
      return "while a delegate was applied";
    case kOpscopePhaseAllocation:
      return "while allocating tensors";
    default:
      return "while creating the interpreter";
  }
}

}  // namespace

ModelRun::ModelRun(const RuntimeLibrary& runtime, const ModelOptions& options,
                   OpscopeMonitor* monitor)
    : monitor_(monitor) {
  RefuseUnusedOptions(options.delegates, options.delegate_options);
  const auto phase = [&](OpscopePhase which, const std::string& label,
                         auto work) {
    const AbortNote note(WordsFor(which));
    OpscopeMonitorBeginPhase(monitor, which, label.c_str());
    work();
    OpscopeMonitorEndPhase(monitor);
  };
  phase(kOpscopePhaseModelLoad, "",
        [&] { session_.emplace(runtime, options.model, monitor); });
  TfLiteInterpreterOptions* settings = runtime.CreateOptions(monitor);
  runtime.InterpreterOptionsSetNumThreads(settings, options.threads);
  phase(kOpscopePhaseCreation, "", [&] { session_->Create(settings); });
  if (!options.signature.empty()) session_->SelectSignature(options.signature);
  inputs_ = ShapeInputs(options.inputs, *session_);

  for (const std::string& name : options.delegates) {
    if (name == "none") continue;
    phase(kOpscopePhaseDelegation, LabelOf(name), [&] {
      delegates_.push_back(LoadDelegate(runtime, name, options.threads,
                                        options.delegate_options));
      if (const runtime::Status status =
              session_->Apply(delegates_.back().get())) {
        Say(fmt::format("going on without {}, which could not be applied: {}",
                        name, runtime::StatusName(status)));
      }
    });
  }
  phase(kOpscopePhaseAllocation, "", [&] { session_->Allocate(); });
  FillInputs(options.inputs.seed, *session_, inputs_);
  session_->TakeMessages();
}

void ModelRun::SwitchTo(const std::string& key, uint64_t seed) {
  session_->SelectSignature(key);
  session_->Allocate();
  inputs_.assign(session_->input_count(), "");
  FillInputs(seed, *session_, inputs_);
  session_->TakeMessages();
}

runtime::Status ModelRun::Infer() {
  for (size_t i = 0; i < inputs_.size(); ++i) session_->SetInput(i, inputs_[i]);
  OpscopeMonitorBeginCall(monitor_);
  const runtime::Status status = session_->Invoke();
  OpscopeMonitorEndCall(monitor_);
  return status;
}

}  // namespace opscope::cli
