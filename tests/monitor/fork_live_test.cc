#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "opscope/analysis/model/load.h"
#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

class ForkTest : public ::testing::Test, public ClientFixture {};

TEST_F(ForkTest, NeitherSideWaitsForAReportThatAnotherThreadIsWriting) {
  Monitor monitor("three");
  Pipeline pipeline("app");
  pipeline.AddMonitor(monitor);
  Interpreter interpreter("three", monitor.get());
  interpreter.Run(10);
  // The writer holds its locks until this thread reads the pipe.
  std::filesystem::create_directory(folder);
  const std::string pipe = folder / "pipe";
  mkfifo(pipe.c_str(), S_IRWXU);
  std::thread writer([&] { pipeline.WriteReport(pipe); });
  usleep(100'000);
  EXPECT_EQ(
      WaitFor(StartChild([&] {
        interpreter.Run(2);
        if (Snapshot(monitor)->inferences != 2 || pipeline.Report().empty())
          _exit(1);
      })),
      0);
  EXPECT_EQ(analysis::LoadReport(pipe).models.at(0)->plans.at(0)->inferences,
            10U);
  writer.join();
}

TEST_F(ForkTest, ReportsOfAParentAndItsChildrenAddUp) {
  Monitor monitor("three");
  Pipeline pipeline("app");
  pipeline.AddMonitor(monitor);
  const Stage stage = pipeline.AddStage("infer");
  Interpreter interpreter("three", monitor.get());
  std::filesystem::create_directory(folder);
  const auto work_and_write = [&](int frames, const std::string& name) {
    for (int frame = 0; frame < frames; ++frame) {
      const ScopedWork work(stage, frame);
      interpreter.Run();
    }
    pipeline.WriteReport(folder / (name + ".opscope"));
  };
  work_and_write(100, "parent");
  for (const char* name : {"first", "second"})
    WaitFor(StartChild([&] { work_and_write(1, name); }));
  const report::ReportT sum = analysis::LoadMerged({folder});
  EXPECT_EQ(sum.models.at(0)->plans.at(0)->inferences, 102U);
  EXPECT_EQ(sum.pipelines.at(0)->stages.at(0)->run->count, 102U);
  const report::ReportT child = analysis::LoadReport(folder / "first.opscope");
  EXPECT_LT(child.pipelines.at(0)->captures.at(0)->events.size(), 10U);
  EXPECT_TRUE(child.pipelines.at(0)->losses.empty());
}

}  // namespace
}  // namespace opscope::test
