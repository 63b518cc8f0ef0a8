// One model in one interpreter, with one way of profiling it.

#ifndef OPSCOPE_BENCHMARKS_OVERHEAD_SUBJECT_H_
#define OPSCOPE_BENCHMARKS_OVERHEAD_SUBJECT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opscope/benchmarks/overhead/peers.h"
#include "opscope/cc/client.h"
#include "opscope/cli/compiled_run.h"
#include "opscope/tests/support/harness.h"

namespace opscope::benchmarks {

enum Case : uint8_t {
  kBare,
  kControl,
  kEmpty,
  kFloor,
  kLevelOff,
  kOpscope,
  kAsDelegate,
  kHdrHistogram,
  kOpenTelemetry,
  // On CompiledModel, from $OPSCOPE_LITERT.
  kLiteRtBare,
  kLiteRtProfiler,
  kLiteRtOpscope,
  kCases
};

const char* NameOf(Case which);
// False for a peer that is not installed.
bool IsAvailable(Case which);

// With its default options, so with a thread and breadcrumbs.
Client& DefaultClient();

class Subject {
 public:
  // It has had its first five inferences.
  Subject(Case which, const std::string& model, bool xnnpack,
          const std::string& signature = "");

  Case which() const { return which_; }
  Monitor& monitor() { return monitor_; }

  // The mean of so many inferences.
  double TimeNs(int inferences);

 private:
  TfLiteInterpreterOptions* Options();
  void RestartLiteRtsProfiler();

  const Case which_;
  Peer peer_;
  Monitor monitor_;
  Delegate delegate_;
  const cli::OwnedDelegate xnnpack_ = test::Xnnpack();
  std::optional<test::Interpreter> interpreter_;
  std::optional<cli::ModelFile> file_;
  std::optional<cli::CompiledRun> compiled_;
};

// Pushes everything out of the first two levels of cache.
void EvictCaches();

double Quantile(std::vector<double> values, double fraction);
inline double Median(std::vector<double> values) {
  return Quantile(std::move(values), 0.5);
}

}  // namespace opscope::benchmarks

#endif  // OPSCOPE_BENCHMARKS_OVERHEAD_SUBJECT_H_
