#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/load.h"
#include "opscope/analysis/render/format.h"
#include "opscope/cc/monitor.h"
#include "opscope/cli/abort_note.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/compiled_run.h"
#include "opscope/cli/files.h"
#include "opscope/cli/model_run.h"
#include "opscope/cli/output.h"
#include "opscope/cli/subgraph_names.h"
#include "opscope/cli/supervisor.h"
#include "opscope/report/read.h"
#include "opscope/report/write.h"

namespace opscope::cli {
namespace {

using analysis::Error;
using Outcome = Supervisor::Outcome;

constexpr uint64_t kDefaultRuns = 100;
constexpr uint64_t kDefaultWarmUp = 3;
constexpr double kDefaultTimeLimit = 20;

Monitor CreateMonitor(const ProfileOptions& options) {
  const uint64_t runs = options.runs.value_or(kDefaultRuns);
  if (options.warm_up && static_cast<uint64_t>(*options.warm_up) >= runs) {
    throw Error("--warmup {} leaves none of the {} runs; raise --runs",
                *options.warm_up, runs);
  }
  MonitorOptions settings;
  settings.SetKernelBudget(1);
  settings.SetWarmUp(
      options.warm_up.value_or(std::min(kDefaultWarmUp, runs / 2)));
  settings.SetExpectedDelegate(options.expect);
  const std::string stem = std::filesystem::path(options.run.model).stem();
  Monitor monitor(!options.name.empty() ? options.name
                  : stem.empty()        ? "model"
                                        : stem,
                  settings);
  if (!monitor) throw Error("--name: {}", OpscopeLastError());
  return monitor;
}

std::string WithSubgraphNames(const std::string& bytes,
                              const std::string& model) {
  report::ReportT report;
  std::string error;
  if (!report::Parse(bytes, report, error)) throw Error("the report {}", error);
  try {
    NameSubgraphs(model, report);
  } catch (const Error& unreadable) {
    Say(unreadable.what());  // The measurements matter more than the names.
  }
  return report::Serialize(report);
}

class Profile {
 public:
  explicit Profile(const ProfileOptions& options)
      : options_(options),
        library_(RuntimeLibrary::Choose(options.run.runtime), "runtime"),
        supervisor_(options.runs.value_or(kDefaultRuns), time_limit(),
                    options.time_limit || !options.runs),
        monitor_(CreateMonitor(options)) {}

  int Run() {
    const Supervisor::Result result =
        supervisor_.Run([this] { Infer(); }, [this] { Cancel(); });
    if (!result.abandoned) return Finish(result);
    int status = kExitError;
    try {
      status = Finish(result);
    } catch (const Error& error) {
      Say(error.what());
    }
    std::_Exit(status);
  }

 private:
  double time_limit() const {
    return options_.time_limit.value_or(kDefaultTimeLimit);
  }

  void Infer() {
    const AbortNote note("while setting the model up or releasing it");
    ModelOptions options = options_.run;
    if (options.delegates.empty()) options.delegates = {"xnnpack"};
    if (CompiledRun::CanUse(library_)) {
      CompiledRun run(library_, options, monitor_.get());
      return Infer(run);
    }
    const RuntimeLibrary runtime(library_.path());
    ModelRun run(runtime, options, monitor_.get());
    Infer(run);
  }

  void Infer(Runnable& run) {
    const ModelOptions& options = options_.run;
    const bool is_chosen =
        !options.signature.empty() || !options.inputs.files.empty() ||
        !options.inputs.ranges.empty() || !options.inputs.shapes.empty();
    const std::vector<std::string> keys = run.SignatureKeys();
    if (is_chosen || keys.size() < 2) {
      InferRound(run, "", /*is_sampled=*/true);
      return;
    }
    supervisor_.SetSignatures(keys.size());
    // Each takes its memory before any is sampled, or that would look like a
    // leak.
    std::vector<std::string> working;
    for (const std::string& key : keys) {
      if (InferSignature(run, key, 1, /*is_sampled=*/false))
        working.push_back(key);
    }
    const uint64_t rest = options_.runs.value_or(kDefaultRuns) - 1;
    for (const std::string& key : working)
      InferSignature(run, key, rest, /*is_sampled=*/true);
  }

  // False if it failed.
  bool InferSignature(Runnable& run, const std::string& key, uint64_t runs,
                      bool is_sampled) {
    if (supervisor_.is_stopping()) return false;
    supervisor_.StartRound(runs);
    try {
      run.SwitchTo(key, options_.run.inputs.seed);
      return InferRound(run, " (signature " + key + ")", is_sampled);
    } catch (const Error& error) {
      SetCancellable(nullptr);
      NoteFailure(fmt::format("signature {}: {}", key, error.what()));
      return false;
    }
  }

  bool InferRound(Runnable& run, const std::string& which, bool is_sampled) {
    const AbortNote note("during an inference");
    SetCancellable(&run);
    runtime::Status status = runtime::kOk;
    while (status == runtime::kOk && supervisor_.StartInference()) {
      status = run.Infer();
      if (is_sampled) SampleSystemNowAndThen();
    }
    // While the interpreter still holds its memory.
    if (is_sampled) monitor_.SampleSystem();
    SetCancellable(nullptr);
    if (status == runtime::kOk) return true;
    NoteFailure(fmt::format(
        "inference {}{} failed; if random inputs are to blame, give real ones "
        "with --input, or a range with --values. The runtime says: {}",
        supervisor_.started(), which, run.TakeMessages()));
    return false;
  }

  // Keeps the first, to tell after the report.
  void NoteFailure(std::string text) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::move(text);
  }

  void SampleSystemNowAndThen() {
    constexpr uint64_t kSamples = 32;
    constexpr std::chrono::milliseconds kLongestGap(100);
    const uint64_t stride = options_.runs.value_or(kDefaultRuns) / kSamples + 1;
    const auto now = std::chrono::steady_clock::now();
    if (supervisor_.started() % stride != 0 && now - last_sample_ < kLongestGap)
      return;
    last_sample_ = now;
    monitor_.SampleSystem();
  }

  void SetCancellable(Runnable* run) {
    const std::lock_guard lock(mutex_);
    cancellable_ = run;
  }

  void Cancel() {
    const std::lock_guard lock(mutex_);
    if (cancellable_ != nullptr) cancellable_->Cancel();
  }

  void Output(const std::string& bytes) const {
    const std::string& path = options_.output;
    const auto format = FormatOfName(path, options_.view.format);
    if (!path.empty() && !format) WriteFile(path, bytes);
    const report::ReportT report = analysis::LoadReportBytes(bytes);
    if (format) {
      ViewOptions view = options_.view;
      view.format = *format;
      WriteFile(path, RenderReport(report, view));
      Say("wrote " + path);
    }
    if (format != options_.view.format) PrintReport(report, options_.view);
  }

  int Finish(Supervisor::Result result) {
    Output(WithSubgraphNames(monitor_.Report(), options_.run.model));
    const uint64_t started = supervisor_.started();
    if (result.outcome == Outcome::kInterrupted) {
      Say("interrupted; the report holds what was measured");
      return 0;
    }
    const std::lock_guard lock(mutex_);
    if (result.outcome == Outcome::kTimedOut &&
        (result.abandoned || failure_)) {
      throw Error(
          "inference {} did not end within {} s; the report holds what was "
          "measured. Raise --time-limit, or give real data with --input.",
          started, time_limit());
    }
    if (failure_) throw Error("{}", *failure_);
    if (started < supervisor_.planned()) {
      Say(fmt::format("stopped after {}, at the time limit of {} s",
                      analysis::FormatCount(started, "inference"),
                      time_limit()));
    }
    return 0;
  }

  const ProfileOptions& options_;
  const SharedLibrary library_;
  Supervisor supervisor_;
  Monitor monitor_;
  std::chrono::steady_clock::time_point last_sample_;

  std::mutex mutex_;
  Runnable* cancellable_ = nullptr;
  std::optional<std::string> failure_;
};

}  // namespace

int RunProfile(const ProfileOptions& options) {
  if (std::isnan(options.time_limit.value_or(0))) {
    throw Error("--time-limit: give a number of seconds");
  }
  if (!options.output.empty()) {
    const auto format = FormatOfName(options.output, options.view.format);
    CheckOutput(options.output,
                format ? KindOfFormat(*format) : OutputKind::kReport);
  }
  return Profile(options).Run();
}

}  // namespace opscope::cli
