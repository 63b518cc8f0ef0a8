// What a monitor takes from the heap, whether or not it touches it.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "opscope/benchmarks/overhead/sections.h"
#include "opscope/benchmarks/overhead/subject.h"
#include "opscope/tests/support/allocations.h"

namespace opscope::benchmarks {
namespace {

namespace fs = std::filesystem;

double HeapKib() { return static_cast<double>(test::HeapBytes()) / 1024; }

// With a client, closed windows add up to what the app has not read yet.
void RunWindows(test::Interpreter& interpreter, int windows, int inferences) {
  for (int i = 0; i < windows; ++i) {
    interpreter.Run(inferences);
    DefaultClient().Flush(0);
  }
}

// What an app does with one interpreter, and the heap that it may cost.
struct Use {
  const char* name;
  void (*run)(test::Interpreter&);
  double target_kib;
  double target_kib_per_node;
};

constexpr Use kOneShape = {
    "one shape",
    [](test::Interpreter& interpreter) { RunWindows(interpreter, 3, 20); }, 128,
    1};

constexpr Use kManyShapes = {"300 shapes",
                             [](test::Interpreter& interpreter) {
                               for (int rows = 1; rows <= 300; ++rows) {
                                 interpreter.Resize(0, {rows, 4});
                                 interpreter.Reset();
                                 interpreter.Run(5);
                                 if (rows % 100 == 0) DefaultClient().Flush(0);
                               }
                             },
                             256, 3};

constexpr Use kEverySignature = {
    "20 signatures",
    [](test::Interpreter& interpreter) {
      for (int run = 0; run < 60; ++run) {
        interpreter.SelectSignature(fmt::format("s{}", run % 20));
        interpreter.Reset();
        interpreter.Run(20);
        if (run % 20 == 19) DefaultClient().Flush(0);
      }
    },
    256, 1.25};

constexpr Use kEachOfItsSignatures = {
    "2 signatures",
    [](test::Interpreter& interpreter) {
      for (int run = 0; run < 6; ++run) {
        interpreter.SelectSignature(interpreter.SignatureKeys().at(run % 2));
        interpreter.Allocate();
        for (size_t i = 0; i < interpreter.input_count(); ++i)
          interpreter.SetInput(i,
                               std::string(interpreter.Input(i).bytes, '\0'));
        interpreter.Run(2);
        if (run % 2 == 1) DefaultClient().Flush(0);
      }
    },
    256, 1.25};

void MeasureSize(const char* model, bool has_xnnpack, const Use& use) {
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
    use.run(interpreter);
    kib = HeapKib() - before - kib;
    nodes = monitor.GetPlacement().size();
  }
  fmt::print("  {:28}{:8}{:14}{:5} nodes {:8.0f} KiB",
             fs::path(model).stem().string(), has_xnnpack ? "XNNPACK" : "CPU",
             use.name, nodes, kib);
  Judge(kib,
        use.target_kib + use.target_kib_per_node * static_cast<double>(nodes));
}

void MeasureWindow(bool has_xnnpack) {
  const auto kib_with = [&](int shapes) {
    const fs::path spool =
        fs::temp_directory_path() / fmt::format("opscope-window-{}", getpid());
    Client client(spool);
    Monitor monitor = client.CreateMonitor("chain_1000");
    const auto xnnpack = test::Xnnpack();
    test::Interpreter interpreter(
        "chain_1000", monitor.get(),
        std::vector(has_xnnpack ? 1 : 0, xnnpack.get()));
    for (int rows = 1; rows <= shapes; ++rows) {
      interpreter.Resize(0, {rows, 4});
      interpreter.Reset();
      interpreter.Run(400 / shapes);
    }
    client.Flush(0);
    const uintmax_t bytes = fs::directory_iterator(spool)->file_size();
    fs::remove_all(spool);
    return static_cast<double>(bytes) / 1024;
  };
  const double one = kib_with(1);
  const double forty = kib_with(40);
  fmt::print(
      "  a window on disk, {}: {:.0f} KiB with one shape, {:.0f} KiB with 40: "
      "{:.2f} times",
      has_xnnpack ? "XNNPACK" : "CPU", one, forty, forty / one);
  Judge(forty / one, 3);
}

void MeasureDeletedMonitors() {
  DefaultClient().Flush(0);
  const double before = HeapKib();
  for (int i = 0; i < 300; ++i) {
    Monitor monitor = DefaultClient().CreateMonitor(test::kFace);
    const auto xnnpack = test::Xnnpack();
    test::Interpreter(test::kFace, monitor.get(), {xnnpack.get()}).Run();
  }
  const double kib = HeapKib() - before;
  fmt::print("  300 deleted monitors of {}: {:.0f} KiB", test::kFace, kib);
  Judge(kib, 4096);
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
  for (const bool has_xnnpack : {false, true}) {
    for (const char* model : {"three", test::kFace, "chain_1000"})
      MeasureSize(model, has_xnnpack, kOneShape);
    MeasureSize("chain_1000", has_xnnpack, kManyShapes);
    MeasureSize("twenty_signatures", has_xnnpack, kEverySignature);
    MeasureSize("transformer", has_xnnpack, kEachOfItsSignatures);
  }
  if (const char* path = std::getenv("OPSCOPE_LANGUAGE_MODEL")) {
    MeasureSize(path, /*has_xnnpack=*/true, kEachOfItsSignatures);
  } else {
    fmt::print("  no language model: OPSCOPE_LANGUAGE_MODEL is not set\n");
  }
  for (const bool has_xnnpack : {false, true}) MeasureWindow(has_xnnpack);
  MeasureDeletedMonitors();
  MeasureGrowth(rounds);
}

}  // namespace opscope::benchmarks
