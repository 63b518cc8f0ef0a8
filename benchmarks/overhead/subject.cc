#include "opscope/benchmarks/overhead/subject.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "opscope/platform/clock.h"
#include "opscope/tests/support/client_fixture.h"

namespace opscope::benchmarks {
namespace {

using test::Runtime;

const char* LiteRtPath() { return std::getenv("OPSCOPE_LITERT"); }

const cli::SharedLibrary& LiteRt() {
  static const cli::SharedLibrary library(LiteRtPath(), "runtime");
  return library;
}

Peer PeerOf(Case which) {
  switch (which) {
    case kEmpty:
      return MakeEmpty();
    case kFloor:
      return MakeFloor();
    case kHdrHistogram:
      return MakeHdrHistogram();
    case kOpenTelemetry:
      return MakeOpenTelemetry();
    default:
      return {};
  }
}

}  // namespace

const char* NameOf(Case which) {
  constexpr std::array<const char*, kCases> kNames = {
      "no profiler",
      "control: no profiler",
      "empty callbacks",
      "floor: two counter reads",
      "opscope, level off",
      "opscope",
      "opscope as a delegate",
      "HdrHistogram",
      "OpenTelemetry C++",
      "CompiledModel, no profiler",
      "CompiledModel, its profiler",
      "CompiledModel, opscope"};
  return kNames[which];
}

bool IsAvailable(Case which) {
  if (which >= kLiteRtBare) return LiteRtPath() != nullptr;
  return which < kHdrHistogram || PeerOf(which).owner != nullptr;
}

Client& DefaultClient() {
  static const test::ClientFixture spool;
  static Client client(spool.folder);
  return client;
}

Subject::Subject(Case which, const std::string& model, bool xnnpack,
                 const std::string& signature)
    : which_(which),
      peer_(PeerOf(which)),
      monitor_(DefaultClient().CreateMonitor(model)) {
  if (which == kLevelOff) monitor_.SetLevel(kOpscopeLevelOff);
  if (which >= kLiteRtBare) {
    cli::ModelOptions options;
    options.delegates = {xnnpack ? "xnnpack" : "none"};
    compiled_.emplace(
        LiteRt(), file_.emplace(test::ModelPath(model)), options,
        which == kLiteRtOpscope ? monitor_.get() : nullptr,
        which == kLiteRtProfiler ? "enable_profiling = true\n" : "");
  } else {
    std::vector<TfLiteDelegate*> delegates;
    if (which == kAsDelegate) {
      delegate_ = test::AsDelegate(monitor_);
      delegates.push_back(delegate_.get());
    }
    if (xnnpack) delegates.push_back(xnnpack_.get());
    interpreter_.emplace(Options(), model, delegates);
    if (!signature.empty()) {
      interpreter_->SelectSignature(signature);
      interpreter_->Reset();
    }
  }
  TimeNs(5);
}

TfLiteInterpreterOptions* Subject::Options() {
  const bool is_monitored = which_ == kOpscope || which_ == kLevelOff;
  TfLiteInterpreterOptions* options =
      Runtime().CreateOptions(is_monitored ? monitor_.get() : nullptr);
  Runtime().InterpreterOptionsSetNumThreads(options, 1);
  if (peer_.owner != nullptr)
    Runtime().InterpreterOptionsSetTelemetryProfiler(options, &peer_.callbacks);
  return options;
}

// It would stop recording once its buffer is full.
void Subject::RestartLiteRtsProfiler() {
  void* profiler = nullptr;
  LiteRt().Find<int(void*, void**)>("LiteRtCompiledModelGetProfiler")(
      compiled_->get(), &profiler);
  if (LiteRt().Find<int(void*)>("LiteRtStartProfiler")(profiler) != 0)
    throw std::runtime_error("LiteRT's profiler did not start");
}

double Subject::TimeNs(int inferences) {
  if (which_ == kLiteRtProfiler) RestartLiteRtsProfiler();
  const uint64_t start = platform::MonotonicNs();
  if (interpreter_) interpreter_->Run(inferences);
  for (int i = 0; compiled_ && i < inferences; ++i) {
    if (compiled_->Infer() != runtime::kOk)
      throw std::runtime_error("an inference failed");
  }
  return static_cast<double>(platform::MonotonicNs() - start) / inferences;
}

void EvictCaches() {
  static std::vector<char> sweep(size_t{8} << 20);
  volatile char* const bytes = sweep.data();
  for (size_t i = 0; i < sweep.size(); i += 64) bytes[i] = 1;
}

double Quantile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  return values.at(
      static_cast<size_t>(fraction * static_cast<double>(values.size())));
}

}  // namespace opscope::benchmarks
