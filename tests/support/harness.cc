#include "opscope/tests/support/harness.h"

#include <algorithm>
#include <filesystem>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/load.h"
#include "opscope/analysis/render/render.h"
#include "opscope/cli/inputs.h"
#include "opscope/report/series.h"

namespace opscope::test {

using analysis::Error;
using report::TallyOf;

const cli::RuntimeLibrary& Runtime() {
  static const auto& runtime =
      *new cli::RuntimeLibrary(cli::RuntimeLibrary::Open(""));
  return runtime;
}

int RuntimeMinor() { return std::stoi(Runtime().Version() + 2); }

std::string ModelPath(const std::string& name) {
  if (name.front() == '/') return name;
  const std::string made = OPSCOPE_MADE_MODELS "/" + name + ".tflite";
  return std::filesystem::exists(made)
             ? made
             : OPSCOPE_REAL_MODELS "/" + name + ".tflite";
}

const char* LibraryPath() { return OPSCOPE_LIBRARY; }

cli::OwnedDelegate Xnnpack(int threads) {
  return cli::LoadDelegate(Runtime(), "xnnpack", threads, {});
}

Delegate AsDelegate(const Monitor& monitor) {
  return Delegate(OpscopeDelegateCreate(monitor.get(), Runtime().Version()));
}

TfLiteInterpreterOptions* CopyOptions(const TfLiteInterpreterOptions* options) {
  return Runtime()
      .Find<TfLiteInterpreterOptions*(const TfLiteInterpreterOptions*)>(
          "TfLiteInterpreterOptionsCopy")(options);
}

Monitor SamplingEveryRun() {
  MonitorOptions options;
  options.SetKernelBudget(1);
  return {"model", options};
}

Interpreter::Interpreter(const std::string& model, OpscopeMonitor* monitor,
                         const std::vector<TfLiteDelegate*>& delegates)
    : Interpreter(Runtime().CreateOptions(monitor), model, delegates) {}

Interpreter::Interpreter(TfLiteInterpreterOptions* options,
                         const std::string& model,
                         const std::vector<TfLiteDelegate*>& delegates,
                         OpscopeMonitor* hears_messages)
    : Session(Runtime(), ModelPath(model), model, hears_messages) {
  for (TfLiteDelegate* delegate : delegates) {
    Runtime().InterpreterOptionsAddDelegate(options, delegate);
  }
  Create(options);
  Reset();
}

void Interpreter::Reset() {
  Allocate();
  std::vector<std::string> inputs(input_count());
  cli::FillInputs(1, *this, {}, inputs);
  for (size_t i = 0; i < inputs.size(); ++i) SetInput(i, inputs[i]);
}

void Interpreter::SetInt(size_t input, int32_t value) {
  SetInput(input, {reinterpret_cast<const char*>(&value), sizeof(value)});
}

void Interpreter::Run(int inferences) {
  for (int i = 0; i < inferences; ++i) {
    if (Invoke() != runtime::kOk) throw Error("{}", TakeMessages());
  }
}

Snapshot::Snapshot(Monitor& monitor, Reset reset)
    : report_(analysis::LoadReportBytes(monitor.Report(reset))) {
  if (report_.models.size() != 1)
    throw Error("{} models", report_.models.size());
  summary_ = analysis::Summarize(*report_.models[0]);
  for (const auto& plan : report_.models[0]->plans) {
    uint64_t self_ns = 0;
    for (const auto& subgraph : plan->subgraphs) {
      for (const auto& step : subgraph->steps) {
        self_ns += TallyOf(step->time.get()).total();
      }
    }
    if (self_ns > plan->total_ns) {
      throw Error("steps took {} ns of {}", self_ns, plan->total_ns);
    }
  }
}

analysis::Json Snapshot::json() const {
  return analysis::Json::parse(analysis::RenderJson(report_))["models"][0];
}

uint64_t Snapshot::Count(int32_t subgraph, int32_t node) const {
  const analysis::NodeSummary* found = summary_.FindNode(subgraph, node);
  if (found == nullptr) throw Error("no node {}:{}", subgraph, node);
  return TallyOf(found->time.get()).count();
}

uint64_t Snapshot::Runs(int32_t subgraph, int32_t node) const {
  uint64_t runs = Count(subgraph, node);
  for (const analysis::PartitionSummary& partition : summary_.partitions) {
    const std::vector<int32_t>& members = partition.partition.nodes;
    if (partition.subgraph == subgraph &&
        std::find(members.begin(), members.end(), node) != members.end()) {
      runs += TallyOf(partition.time.get()).count();
    }
  }
  return runs;
}

std::vector<const report::EventT*> Snapshot::Events(
    report::EventKind kind) const {
  std::vector<const report::EventT*> events;
  for (const auto& event : summary_.model->events) {
    if (event->kind == kind) events.push_back(event.get());
  }
  return events;
}

uint64_t Snapshot::Lost(const std::string& reason) const {
  for (const auto& loss : summary_.model->losses) {
    if (loss->reason == reason) return loss->count;
  }
  return 0;
}

TfLiteInterpreterOptions* OptionsWithPlainStruct() {
  static telemetry::StructProfiler nothing(nullptr);
  static TfLiteTelemetryProfilerStruct plain =
      telemetry::MakeTfLiteTelemetryProfilerStruct(&nothing);
  TfLiteInterpreterOptions* options = Runtime().InterpreterOptionsCreate();
  Runtime().InterpreterOptionsSetTelemetryProfiler(options, &plain);
  return options;
}

}  // namespace opscope::test
