// What opscope costs an app, beside its peers. scripts/benchmark runs it.
//
// usage: overhead [ROUNDS [operators|pauses|attaching|memory]]
//        overhead count MODEL xnnpack|none opscope|none INFERENCES   for
//        Callgrind

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "opscope/benchmarks/overhead/sections.h"
#include "opscope/benchmarks/overhead/subject.h"

namespace opscope::benchmarks {

void Judge(double figure, double target) {
  fmt::print(" (target {}{})\n", target, figure <= target ? "" : ": MISSED");
}

namespace {

// Callgrind counts only inside this function.
[[gnu::noinline]] void CountedInferences(test::Interpreter& interpreter,
                                         int inferences) {
  interpreter.Run(inferences);
  asm volatile("");  // So that the call above is no jump.
}

void Count(const std::string& model, bool has_xnnpack, bool is_monitored,
           int inferences) {
  // Sampling follows time, which Callgrind stretches.
  MonitorOptions options;
  options.SetKernelBudget(0);
  const Monitor monitor =
      DefaultClient().CreateMonitor(model, std::move(options));
  const auto xnnpack = test::Xnnpack();
  TfLiteInterpreterOptions* settings =
      test::Runtime().CreateOptions(is_monitored ? monitor.get() : nullptr);
  test::Runtime().InterpreterOptionsSetNumThreads(settings, 1);
  test::Interpreter interpreter(
      settings, model, std::vector(has_xnnpack ? 1 : 0, xnnpack.get()));
  interpreter.Run(5);
  CountedInferences(interpreter, inferences);
}

void Main(const std::vector<std::string>& words) {
  if (words.size() == 5 && words[0] == "count")
    return Count(words[1], words[2] == "xnnpack", words[3] == "opscope",
                 std::stoi(words[4]));
  const int rounds = words.empty() ? 200 : std::max(std::stoi(words[0]), 1);
  const auto wants = [&](const char* section) {
    return words.size() < 2 || words[1] == section;
  };
  fmt::print("TFLite {}, {} rounds\n", test::Runtime().Version(), rounds);
  // These two come first, while the heap has no freed memory to reuse.
  if (wants("attaching")) MeasureAttaching(rounds);
  if (wants("pauses")) MeasurePauses(rounds);
  if (wants("memory")) MeasureMemory(rounds);
  if (wants("operators")) MeasureRealModels(MeasureOperators(rounds), rounds);
}

}  // namespace
}  // namespace opscope::benchmarks

int main(int argc, char** argv) try {
  opscope::benchmarks::Main({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
