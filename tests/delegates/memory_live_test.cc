#include <gmock/gmock.h>
#include <sys/mman.h>

#include <chrono>
#include <cstring>
#include <set>
#include <stdexcept>
#include <thread>

#include "opscope/analysis/memory/growth.h"
#include "opscope/analysis/memory/usage.h"
#include "opscope/tests/support/allocations.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

using analysis::MemoryRow;
using analysis::MemoryUsage;

using ::testing::IsEmpty;

const MemoryRow& Component(const MemoryUsage& usage, const std::string& name) {
  for (const MemoryRow& row : usage.components) {
    if (row.name == name) return row;
  }
  throw std::out_of_range(name);
}

std::vector<std::string> GrowthOf(Monitor& monitor) {
  const Snapshot report(monitor);
  std::vector<std::string> kinds;
  for (const auto& finding : analysis::FindGrowth(*report->model))
    kinds.push_back(finding.kind);
  return kinds;
}

TEST(Memory, TheArenaAgreesWithTheRuntimesAddresses) {
  const auto get_tensor =
      Runtime().Find<runtime::Tensor*(const TfLiteInterpreter*, int)>(
          "TfLiteInterpreterGetTensor");
  for (const bool delegated : {false, true}) {
    Monitor monitor("face");
    const auto xnnpack = Xnnpack();
    Interpreter interpreter(kFace, monitor.get(),
                            std::vector(delegated ? 1 : 0, xnnpack.get()));
    interpreter.Run();
    const Snapshot report(monitor);
    const MemoryUsage usage(*report);
    std::vector<const MemoryRow*> rows;
    std::set<const char*> bases;
    int64_t extent = 0;
    for (const MemoryRow& row : usage.tensors) {
      if (row.kind != "arena" || !row.offset) continue;
      const runtime::Tensor& tensor =
          *get_tensor(interpreter.interpreter(), static_cast<int>(*row.tensor));
      EXPECT_EQ(row.bytes, tensor.bytes);
      bases.insert(static_cast<const char*>(tensor.data) - *row.offset);
      extent = std::max(extent, *row.offset + *row.bytes);
      rows.push_back(&row);
    }
    EXPECT_EQ(bases.size(), 1U);
    EXPECT_GE(rows.size(), delegated ? 3U : 90U);
    EXPECT_EQ(Component(usage, "arena").bytes, extent);
    EXPECT_LE(Component(usage, "alive at peak").bytes, extent);

    // Were a lifetime too long, two tensors would hold the same bytes at once.
    for (const MemoryRow* a : rows) {
      for (const MemoryRow* b : rows) {
        const bool together =
            a->first_step <= b->last_step && b->first_step <= a->last_step;
        EXPECT_FALSE(together && a->offset < b->offset &&
                     *a->offset + *a->bytes > b->offset)
            << a->name << " and " << b->name;
      }
    }
  }
}

TEST(Memory, SharedWeightsCountOnce) {
  Monitor monitor("shared");
  Interpreter("shared_weights", monitor.get()).Run();
  const Snapshot report(monitor);
  EXPECT_EQ(Component(MemoryUsage(*report), "weights").bytes, 4096);
}

TEST(Memory, ADelegatesOwnIsUnknownAndItsPreparationAnEstimate) {
  Monitor monitor("face");
  const auto xnnpack = Xnnpack();
  Interpreter(kFace, monitor.get(), {xnnpack.get()}).Run();
  const Snapshot report(monitor);
  const MemoryUsage usage(*report);
  EXPECT_EQ(Component(usage, "XNNPACK private").bytes, std::nullopt);
  EXPECT_EQ(Component(usage, "XNNPACK preparation").basis, "estimated");
  EXPECT_GT(Component(usage, "XNNPACK preparation").bytes, 0);
}

TEST(Memory, NothingIsKnownBeforeAnInference) {
  Monitor monitor("idle");
  const Interpreter interpreter(kFace, monitor.get());
  const Snapshot report(monitor);
  for (const MemoryRow& row : MemoryUsage(*report).components) {
    EXPECT_EQ(row.basis, row.name == "process" ? "measured" : "unknown");
  }
}

TEST(Memory, FollowsADynamicTensorWithoutAllocating) {
  Monitor monitor("fill");
  Interpreter interpreter("fill", monitor.get());
  const auto run = [&](int32_t size) {
    interpreter.SetInt(0, size);
    interpreter.Run(2);
  };
  for (const int32_t size : {10, 1000, 20}) run(size);
  {
    const Snapshot report(monitor, Reset::kYes);
    const MemoryUsage usage(*report);
    const std::vector<MemoryRow>& rows = usage.allocations;
    ASSERT_EQ(rows.size(), 3U);
    EXPECT_EQ(rows[1].name, "filled");
    EXPECT_EQ(rows[1].bytes, 4000);
    EXPECT_EQ(rows[0].released_ns, rows[1].allocated_ns);
    EXPECT_EQ(rows[2].released_ns, std::nullopt);
    EXPECT_EQ(Component(usage, "dynamic tensors").bytes, 4000);
  }
  {
    const AllocationWatch watch;
    for (int32_t i = 0; i < 1000; ++i) run(1 + i % 2);
    EXPECT_EQ(watch.count(), 0U);
  }
  const Snapshot report(monitor);
  EXPECT_EQ(report->model->memory->allocations.size(), 256U);
  EXPECT_EQ(report->model->memory->omitted_allocations, 1003U - 256);
}

TEST(Memory, ALoopsPeakIsSeenAndIsNoLeak) {
  Monitor monitor("loop");
  Interpreter interpreter("growing_loop", monitor.get());
  interpreter.SetInt(0, 200);
  interpreter.Run(20);
  const Snapshot report(monitor);
  const MemoryUsage usage(*report);
  EXPECT_GE(Component(usage, "dynamic tensors").bytes, 200 * 16);
  // The body's ABS writes to its arena, which grows with the state.
  EXPECT_GE(Component(usage, "arena").bytes, 200 * 16);
  EXPECT_LT(Component(usage, "arena").bytes, 4 * 200 * 16);
  EXPECT_THAT(GrowthOf(monitor), IsEmpty());
}

void Pause() { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

TEST(Memory, SteadyGrowthOfATensorIsAFindingAndOneStepIsNot) {
  for (const bool steady : {true, false}) {
    Monitor monitor("fill");
    Interpreter interpreter("fill", monitor.get());
    for (int32_t i = 1; i <= 100; ++i) {
      interpreter.SetInt(0, steady   ? i * 100
                            : i < 50 ? 100 + i % 2
                                     : 10'000 + i % 2);
      interpreter.Run();
      Pause();
    }
    EXPECT_EQ(GrowthOf(monitor),
              std::vector<std::string>(steady ? 1 : 0, "dynamic_growth"));
  }
}

TEST(Memory, ALeakInTheProcessIsAFindingAndOneStepIsNot) {
  constexpr size_t kStep = 128 << 10;
  constexpr size_t kSteps = 240;
  for (const bool steady : {true, false}) {
    void* pages = mmap(nullptr, kStep * kSteps, PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Monitor monitor("three");
    Interpreter interpreter("three", monitor.get());
    for (size_t i = 1; i <= kSteps; ++i) {
      interpreter.Run();
      if (steady)
        std::memset(static_cast<char*>(pages) + (i - 1) * kStep, 1, kStep);
      if (!steady && i == kSteps / 2) std::memset(pages, 1, kStep * kSteps);
      monitor.SampleSystem();
      Pause();
    }
    EXPECT_EQ(GrowthOf(monitor),
              std::vector<std::string>(steady ? 1 : 0, "process_growth"));
    munmap(pages, kStep * kSteps);
  }
}

TEST(Memory, ALeakIsFoundThoughTheAppTakesOneReport) {
  constexpr size_t kMiB = 1 << 20;
  constexpr size_t kFrames = 120;
  enum class App { kLeaks, kFrees, kTakesAllAtOnce };
  for (const App app : {App::kLeaks, App::kFrees, App::kTakesAllAtOnce}) {
    char* pages = static_cast<char*>(mmap(nullptr, kMiB * kFrames, PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    Monitor monitor("three");
    Interpreter interpreter("three", monitor.get());
    for (size_t i = 0; i < kFrames; ++i) {
      interpreter.Run();
      if (app != App::kTakesAllAtOnce) std::memset(pages + i * kMiB, 1, kMiB);
      if (app == App::kFrees) madvise(pages + i * kMiB, kMiB, MADV_DONTNEED);
      if (app == App::kTakesAllAtOnce && i == kFrames / 2)
        std::memset(pages, 1, kMiB * kFrames);
      Pause();
    }
    EXPECT_EQ(
        GrowthOf(monitor),
        std::vector<std::string>(app == App::kLeaks ? 1 : 0, "process_growth"));
    munmap(pages, kMiB * kFrames);
  }
}

}  // namespace
}  // namespace opscope::test
