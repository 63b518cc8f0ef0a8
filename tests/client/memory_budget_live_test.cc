// The budget holds when shapes, readers and windows all meet.

#include <gmock/gmock.h>

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "opscope/tests/support/allocations.h"
#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

struct BudgetCase {
  const char* model;
  bool has_xnnpack;
  // 0 is the default.
  int64_t chosen_bytes;
  int64_t expected_bytes;
};

class MemoryBudgetTest : public ::testing::TestWithParam<BudgetCase>,
                         public ClientFixture {
 protected:
  static constexpr int kShapes = 48;
  static constexpr int kRuns = 10;

  // The heap after each shape. Another thread reports during its inferences,
  // and then the app resets, or a window closes, or neither.
  std::vector<int64_t> HeapByShape(Client& client, bool is_monitored) {
    std::vector<int64_t> heap(kShapes);
    const int64_t before = HeapBytes();
    MonitorOptions options;
    options.SetMemoryBudget(GetParam().chosen_bytes);
    Monitor monitor = is_monitored
                          ? client.CreateMonitor("budgeted", std::move(options))
                          : Monitor("");
    const auto xnnpack = Xnnpack();
    Interpreter interpreter(
        GetParam().model, monitor.get(),
        std::vector(GetParam().has_xnnpack ? 1 : 0, xnnpack.get()));
    for (int shape = 0; shape < kShapes; ++shape) {
      interpreter.Resize(0, {1 + shape * 7 % 24, 4});
      interpreter.Reset();
      std::thread reader([&] { monitor.Report(); });
      interpreter.Run(kRuns);
      reader.join();
      if (shape % 11 == 10) monitor.Report(Reset::kYes);
      if (shape % 5 == 4) client.Flush(0);
      heap[shape] = HeapBytes() - before;
    }
    return heap;
  }
};

TEST_P(MemoryBudgetTest, HoldsWithAnyShapesReadersAndWindows) {
  Client client(folder, Options(kOpscopeConsentUnknown));
  HeapByShape(client, false);  // For what the process sets up once.
  const std::vector<int64_t> plain = HeapByShape(client, false);
  const std::vector<int64_t> monitored = HeapByShape(client, true);
  int64_t worst = 0;
  for (int shape = 0; shape < kShapes; ++shape)
    worst = std::max(worst, monitored[shape] - plain[shape]);
  EXPECT_LE(worst, GetParam().expected_bytes);
  client.Flush(0);
  EXPECT_EQ(SpooledInferences(), uint64_t{kShapes} * kRuns);
}

INSTANTIATE_TEST_SUITE_P(
    Models, MemoryBudgetTest,
    ::testing::Values(BudgetCase{"three", false, 0, (256 + 3 * 3) << 10},
                      BudgetCase{"chain_1000", false, 0, 3256 << 10},
                      BudgetCase{"chain_1000", true, 0, 3256 << 10},
                      BudgetCase{"chain_1000", false, 5 << 20, 5 << 20}));

}  // namespace
}  // namespace opscope::test
