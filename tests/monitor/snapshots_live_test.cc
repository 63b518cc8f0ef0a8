// Reports of one monitor that overlap.

#include <gmock/gmock.h>
#include <unistd.h>

#include "opscope/analysis/model/load.h"
#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

class SnapshotsTest : public ::testing::Test, public ClientFixture {
 protected:
  SnapshotsTest() { std::filesystem::create_directory(folder); }

  // Later files come first in the folder.
  std::string NextPath() {
    return folder / (std::to_string(--number_) + ".opscope");
  }

  uint64_t MergedInferences() const {
    const report::ReportT sum = analysis::LoadMerged({folder});
    return analysis::Summarize(sum).at(0).inferences;
  }

  int number_ = 999;
};

TEST_F(SnapshotsTest, ALaterOneReplacesTheEarlierUntilAReset) {
  Monitor monitor("three");
  Interpreter interpreter("three", monitor.get());
  for (int round = 1; round <= 10; ++round) {
    interpreter.Run(100);
    monitor.WriteReport(NextPath(), round % 4 == 0 ? Reset::kYes : Reset::kNo);
    EXPECT_EQ(MergedInferences(), round * 100U);
  }
}

TEST_F(SnapshotsTest, ThoseOfOtherMonitorsWithTheSameNameAddUp) {
  for (int round = 0; round < 3; ++round) {
    Monitor monitor("three");
    Interpreter("three", monitor.get()).Run(5);
    monitor.WriteReport(NextPath());
  }
  EXPECT_EQ(MergedInferences(), 15U);
}

TEST_F(SnapshotsTest,
       APipelinesReportOverlapsWithItsMonitorsButNotItsTraceFiles) {
  PipelineOptions options;
  options.SetTraceFolder(folder);
  options.SetRotation(-1, 1, 10);
  Pipeline pipeline("app", options);
  Monitor monitor("three");
  pipeline.AddMonitor(monitor);
  const Stage stage = pipeline.AddStage("infer");
  Interpreter interpreter("three", monitor.get());
  for (int frame = 1; frame <= 6; ++frame) {
    {
      const ScopedWork work(stage, frame);
      interpreter.Run();
    }
    frame % 3 == 0 ? monitor.WriteReport(NextPath())
                   : pipeline.WriteReport(NextPath());
    pipeline.FlushTraceFiles();
  }
  EXPECT_EQ(MergedInferences(), 6U);
  EXPECT_EQ(
      analysis::LoadMerged({folder}).pipelines.at(0)->stages.at(0)->run->count,
      5U);
}

}  // namespace
}  // namespace opscope::test
