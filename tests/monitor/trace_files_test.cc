// The files to which a pipeline writes its events.

#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#include "opscope/tests/support/pipeline_fixture.h"

namespace opscope::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
namespace fs = std::filesystem;

class TraceFiles : public PipelineTest {
 protected:
  // The last event's time in each file.
  std::vector<uint64_t> FileEnds() {
    std::vector<uint64_t> ends;
    for (const std::string& path : analysis::FindReports({folder_})) {
      const report::ReportT file = analysis::LoadReport(path);
      ends.push_back(analysis::Replay(*file.pipelines.at(0)->captures.at(0))
                         .events.back()
                         .ns() /
                     kUs);
    }
    return ends;
  }
};

TEST_F(TraceFiles, WithoutAnIntervalThereIsOneFile) {
  options_.SetTraceFolder(folder_);
  options_.SetRotation(-1, 10, 2);
  RunLimiter();
  EXPECT_TRUE(fs::is_empty(folder_));
  pipeline_.reset();
  EXPECT_THAT(FileEnds(), ElementsAre(70004));
}

class Rotation : public TraceFiles {
 protected:
  void RunWithAWriteEvery2500(int files) {
    options_.SetTraceFolder(folder_);
    options_.SetRotation(-1, 5, files);
    RunLimiter([&](uint64_t next) {
      if (next / 2500 != now_ / 2500) {
        EXPECT_EQ(pipeline().FlushTraceFiles(), kOpscopeOk);
      }
    });
    // Writing takes nothing from the statistics.
    EXPECT_EQ(Statistics()["end_to_end"]["count"], 4);
    pipeline_.reset();
  }
};

TEST_F(Rotation, SkipsEmptyIntervals) {
  RunWithAWriteEvery2500(100);
  EXPECT_THAT(FileEnds(), ElementsAre(20004, 65004, 70004));
}

TEST_F(Rotation, ReusesTheOldestFile) {
  RunWithAWriteEvery2500(2);
  EXPECT_THAT(FileEnds(), ElementsAre(70004, 65004));
}

TEST_F(TraceFiles, FilesAreOffUnlessAskedForAndHaveADefaultPlace) {
  EXPECT_EQ(OpscopePipelineGetTraceFolder(pipeline().get()), nullptr);
  EXPECT_EQ(pipeline().FlushTraceFiles(), kOpscopeFailedPrecondition);
  pipeline_.reset();
  options_.SetTraceFolder("");
  const fs::path folder = OpscopePipelineGetTraceFolder(pipeline().get());
  Inject(1, 1);
  pipeline_.reset();  // Just after its thread has started.
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::remove_all(folder), 2U);
}

TEST_F(TraceFiles, ItsOwnThreadWritesAndAFailureIsReportedAndMadeUpFor) {
  options_.SetTraceFolder(folder_);
  options_.SetRotation(1, 10, 2);
  Inject(1, 1);
  while (!fs::exists(folder_ + "/trace-0.opscope")) std::this_thread::yield();
  fs::remove_all(folder_);
  Inject(2, 2);
  EXPECT_EQ(pipeline().FlushTraceFiles(), kOpscopeIoError);
  EXPECT_THAT(OpscopeLastError(), HasSubstr(folder_));
  fs::create_directory(folder_);
  EXPECT_EQ(pipeline().FlushTraceFiles(), kOpscopeOk);
  EXPECT_THAT(FileEnds(), ElementsAre(2));
  options_.SetTraceFolder(folder_ + "/absent/below");
  EXPECT_FALSE(Pipeline("other", options_));
}

}  // namespace
}  // namespace opscope::test
