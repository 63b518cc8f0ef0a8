// Runs real models on the runtime that $OPSCOPE_RUNTIME names.

#ifndef OPSCOPE_TESTS_SUPPORT_HARNESS_H_
#define OPSCOPE_TESTS_SUPPORT_HARNESS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/render/json.h"
#include "opscope/cc/delegate.h"
#include "opscope/cc/monitor.h"
#include "opscope/cli/delegate_loader.h"
#include "opscope/cli/session.h"

namespace opscope::test {

inline constexpr char kFace[] = "face_detection_short_range";

const cli::RuntimeLibrary& Runtime();
// The minor version: 21 for 2.21.
int RuntimeMinor();
// A real model, or one of make_models.py. An absolute path stays as it is.
std::string ModelPath(const std::string& name);
// libopscope.so.
const char* LibraryPath();
cli::OwnedDelegate Xnnpack(int threads = 1);

// A copy has the same telemetry struct and probe.
TfLiteInterpreterOptions* CopyOptions(const TfLiteInterpreterOptions* options);

Monitor SamplingEveryRun();
// The monitor as a delegate.
Delegate AsDelegate(const Monitor& monitor);

// An allocated interpreter with seeded inputs.
class Interpreter : public cli::Session {
 public:
  // `monitor` may be null.
  Interpreter(const std::string& model, OpscopeMonitor* monitor,
              const std::vector<TfLiteDelegate*>& delegates = {});
  // Deletes `options`.
  Interpreter(TfLiteInterpreterOptions* options, const std::string& model,
              const std::vector<TfLiteDelegate*>& delegates = {},
              OpscopeMonitor* hears_messages = nullptr);

  void Reset();
  void SetInt(size_t input, int32_t value);
  // Throws if one fails.
  void Run(int inferences = 1);
};

// A monitor's report, as a reader gets it.
class Snapshot {
 public:
  // Throws unless the report has one model whose times add up.
  explicit Snapshot(Monitor& monitor, Reset reset = Reset::kNo);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  const report::ReportT& report() const { return report_; }
  const analysis::ModelSummary* operator->() const { return &summary_; }
  const analysis::ModelSummary& operator*() const { return summary_; }
  // The model's entry in the command's JSON.
  analysis::Json json() const;

  // How often a model node ran on the CPU.
  uint64_t Count(int32_t subgraph, int32_t node) const;
  // The same, plus the runs of the partitions that hold it.
  uint64_t Runs(int32_t subgraph, int32_t node) const;
  std::vector<const report::EventT*> Events(report::EventKind kind) const;
  uint64_t Lost(const std::string& reason) const;

 private:
  report::ReportT report_;
  analysis::ModelSummary summary_;
};

// A struct that does nothing, registered without opscope.
TfLiteInterpreterOptions* OptionsWithPlainStruct();

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_HARNESS_H_
