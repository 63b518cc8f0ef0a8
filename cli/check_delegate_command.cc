#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "opscope/analysis/findings/delegate_check_view.h"
#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/load.h"
#include "opscope/cc/monitor.h"
#include "opscope/cli/abort_note.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/files.h"
#include "opscope/cli/xnnpack_options.h"

namespace opscope::cli {
namespace {

using analysis::Problem;

constexpr int kRuns = 10;

struct Results {
  // Empty if the model could not be run.
  std::vector<std::string> outputs;
  std::vector<bool> is_float;
  std::string error;
};

Results Run(const RuntimeLibrary& runtime, const ModelOptions& options,
            OpscopeMonitor* monitor) {
  const ModelFile file(options.model);
  const AbortNote set_up("while the model was set up or released");
  ModelRun run(runtime, file, options, monitor);
  Results results;
  for (int i = 0; i < kRuns; ++i) {
    const AbortNote note(monitor != nullptr
                             ? "during an inference with a profiler"
                             : "during an inference without a profiler");
    if (run.Infer() == runtime::kOk) continue;
    results.error = run.session().TakeMessages();
    return results;
  }
  results.outputs = run.session().Outputs();
  for (size_t i = 0; i < results.outputs.size(); ++i) {
    results.is_float.push_back(run.session().Output(i).type ==
                               runtime::kFloat32);
  }
  return results;
}

// The largest difference, over the largest reference value. Other types than
// float32 are compared as bytes, where rounding may differ by one.
double Deviation(const std::string& reference, const std::string& actual,
                 bool is_float) {
  if (reference.size() != actual.size()) return INFINITY;
  double difference = 0;
  double scale = is_float ? 1e-30 : 255;
  for (size_t at = 0; at < reference.size();
       at += is_float ? sizeof(float) : 1) {
    if (!is_float) {
      const auto step = static_cast<int8_t>(reference[at] - actual[at]);
      difference = std::max<double>(difference, std::abs(step));
      continue;
    }
    float expected = 0;
    float found = 0;
    std::memcpy(&expected, &reference[at], sizeof(float));
    std::memcpy(&found, &actual[at], sizeof(float));
    if (expected == found || (std::isnan(expected) && std::isnan(found))) {
      if (std::isfinite(expected))
        scale = std::max<double>(scale, std::abs(expected));
      continue;
    }
    if (!std::isfinite(expected) || !std::isfinite(found)) return INFINITY;
    difference = std::max<double>(difference, std::abs(expected - found));
    scale = std::max<double>(scale, std::abs(expected));
  }
  return difference / scale;
}

void CompareWithCpu(const RuntimeLibrary& runtime,
                    const CheckDelegateOptions& options,
                    const Results& delegated, std::vector<Problem>& problems) {
  ModelOptions on_cpu = options.run;
  on_cpu.delegates.clear();
  on_cpu.delegate_options.clear();
  Results cpu;
  try {
    cpu = Run(runtime, on_cpu, nullptr);
  } catch (const analysis::Error& error) {
    cpu.error = error.what();
  }
  if (cpu.outputs.size() != delegated.outputs.size()) {
    return Say("outputs were not compared with the CPU's, which failed: " +
               cpu.error);
  }
  for (size_t i = 0; i < cpu.outputs.size(); ++i) {
    const double deviation =
        Deviation(cpu.outputs[i], delegated.outputs[i], cpu.is_float[i]);
    if (deviation <= options.tolerance) continue;
    problems.push_back(
        {"changed outputs",
         fmt::format(
             "Output {} differs from the CPU's by {:.3g} of its largest value; "
             "--tolerance allows {}.",
             i, deviation, options.tolerance)});
  }
}

int Conclude(const CheckDelegateOptions& options,
             const analysis::Analysis* analysis,
             const std::vector<Problem>& problems) {
  Print(options.format == "json" ? DelegateCheckJson(analysis, problems)
                                 : DelegateCheckText(analysis, problems));
  return problems.empty() ? 0 : kExitVerdict;
}

int Check(const CheckDelegateOptions& options) {
  RefuseUnusedOptions(options.run.delegates, options.run.delegate_options);
  const RuntimeLibrary runtime = RuntimeLibrary::Open(options.run.runtime);
  MonitorOptions settings;
  settings.SetKernelBudget(1);
  Monitor monitor("check", settings);
  const Results unwatched = Run(runtime, options.run, nullptr);
  const Results watched = Run(runtime, options.run, monitor.get());
  const report::ReportT report = analysis::LoadReportBytes(monitor.Report());
  const analysis::ModelSummary summary =
      analysis::Summarize(*report.models.at(0));
  const analysis::Analysis analysis(summary);

  std::vector<Problem> problems = analysis::CheckDelegateEvents(analysis);
  if (watched.outputs != unwatched.outputs) {
    const bool repeatable =
        Run(runtime, options.run, nullptr).outputs == unwatched.outputs;
    problems.push_back(
        {"changed outputs",
         repeatable
             ? "The outputs change when a profiler is attached."
             : "The outputs change from run to run, with the same inputs."});
  }
  if (!unwatched.outputs.empty())
    CompareWithCpu(runtime, options, unwatched, problems);

  return Conclude(options, &analysis, problems);
}

}  // namespace

// In a child, since the delegate may kill it.
int RunCheckDelegate(const CheckDelegateOptions& options) {
  AbortNote::WatchChild();
  const pid_t child = fork();
  if (child == 0) return Check(options);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    throw analysis::Error("cannot start a process: {}", std::strerror(errno));
  const char* doing = AbortNote::LastDoing();
  if (doing == nullptr && WIFEXITED(status)) return WEXITSTATUS(status);
  const std::string death =
      WIFEXITED(status)
          ? fmt::format("exited with {}", WEXITSTATUS(status))
          : fmt::format("died of signal {} ({})", WTERMSIG(status),
                        strsignal(WTERMSIG(status)));
  return Conclude(
      options, nullptr,
      {{"killed the process",
        fmt::format("It {} {}. Run `opscope profile` with the delegate under a "
                    "debugger.",
                    death,
                    doing != nullptr ? doing : "after the delegate had run")}});
}

}  // namespace opscope::cli
