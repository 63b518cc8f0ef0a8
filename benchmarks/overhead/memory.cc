// What a monitor takes from the heap, whether or not it touches it.

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "opscope/benchmarks/overhead/sections.h"
#include "opscope/benchmarks/overhead/subject.h"
#include "opscope/tests/support/allocations.h"

namespace opscope::benchmarks {
namespace {

double HeapKib() { return static_cast<double>(test::HeapBytes()) / 1024; }

// With a client, closed windows add up to what the app has not read yet.
void RunWindows(test::Interpreter& interpreter, int windows, int inferences) {
  for (int i = 0; i < windows; ++i) {
    interpreter.Run(inferences);
    DefaultClient().Flush(0);
  }
}

void MeasureSize(const char* model, bool has_xnnpack) {
  double kib = 0;
  size_t nodes = 0;
  for (const bool is_monitored : {false, true}) {
    DefaultClient().Flush(0);  // It lets go of deleted monitors.
    const double before = HeapKib();
    Monitor monitor =
        is_monitored ? DefaultClient().CreateMonitor(model) : Monitor("");
    const auto xnnpack = test::Xnnpack();
    test::Interpreter interpreter(
        model, monitor.get(), std::vector(has_xnnpack ? 1 : 0, xnnpack.get()));
    RunWindows(interpreter, 3, 20);
    kib = HeapKib() - before - kib;
    nodes = monitor.GetPlacement().size();
  }
  fmt::print("  {:28}{:8}{:5} nodes {:8.0f} KiB", model,
             has_xnnpack ? "XNNPACK" : "CPU", nodes, kib);
  Judge(kib, 128 + 3 * static_cast<double>(nodes));
}

void MeasureGrowth(int rounds) {
  Monitor monitor = DefaultClient().CreateMonitor("three");
  test::Interpreter interpreter("three", monitor.get());
  const int per_window = std::min(rounds * 500, 100'000);
  RunWindows(interpreter, 10, per_window);
  double before = HeapKib();
  RunWindows(interpreter, 100, per_window);
  fmt::print("  growth over {} inferences in 100 windows: {:.1f} KiB\n",
             100 * per_window, HeapKib() - before);

  const int attachments = std::min(rounds * 50, 10'000);
  before = HeapKib();
  for (int i = 0; i < attachments; ++i) {
    OpscopeAttachment* attachment = nullptr;
    test::Interpreter(test::Runtime().CreateOptions(monitor.get(), &attachment),
                      "three")
        .Run();
    OpscopeAttachmentRelease(attachment);
  }
  fmt::print("  growth over {} released attachments: {:.1f} KiB\n", attachments,
             HeapKib() - before);
}

}  // namespace

void MeasureMemory(int rounds) {
  fmt::print("\nHeap memory\n");
  for (const char* model : {"three", test::kFace, "chain_1000"}) {
    MeasureSize(model, /*has_xnnpack=*/false);
    MeasureSize(model, /*has_xnnpack=*/true);
  }
  MeasureGrowth(rounds);
}

}  // namespace opscope::benchmarks
