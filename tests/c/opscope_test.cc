#include "opscope/c/opscope.h"

#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <string>

#include "opscope/analysis/model/load.h"
#include "opscope/c/reports.h"
#include "opscope/report/file.h"
#include "opscope/tests/support/harness.h"

namespace opscope {
namespace {

using ::testing::HasSubstr;

TEST(CApi, NullHandlesAreHarmless) {
  OpscopeMonitorDelete(nullptr);
  OpscopeMonitorOptionsDelete(nullptr);
  OpscopeBufferDelete(nullptr);
  OpscopeAttachmentRelease(nullptr);
  OpscopePlacementDelete(OpscopeMonitorCreatePlacement(nullptr));
  EXPECT_EQ(OpscopePlacementGetNode(nullptr, 0), nullptr);
  EXPECT_EQ(OpscopePlacementIsFallback(nullptr), 0);
  OpscopeMonitorBeginPhase(nullptr, kOpscopePhaseCreation, nullptr);
  OpscopeMonitorEndPhase(nullptr);
  OpscopeMonitorBeginCall(nullptr);
  OpscopeMonitorEndCall(nullptr);
  OpscopeMonitorSampleSystem(nullptr);
  EXPECT_EQ(OpscopeMonitorCreateReport(nullptr), nullptr);
  EXPECT_EQ(OpscopeBufferGetData(nullptr), nullptr);
  EXPECT_EQ(OpscopeBufferGetSize(nullptr), 0U);
  EXPECT_EQ(OpscopeInterpreterOptionsCreateWith(nullptr, nullptr, nullptr,
                                                nullptr, nullptr, nullptr),
            nullptr);
  for (const OpscopeStatus status :
       {OpscopeMonitorOptionsSetLevel(nullptr, kOpscopeLevelOff),
        OpscopeMonitorOptionsSetWarmUp(nullptr, 1),
        OpscopeMonitorOptionsSetKernelBudget(nullptr, 1),
        OpscopeMonitorSetKernelBudget(nullptr, 1),
        OpscopeMonitorOptionsSetMemoryBudget(nullptr, 1),
        OpscopeMonitorSetLevel(nullptr, kOpscopeLevelOff),
        OpscopeMonitorAddProfiler(nullptr, nullptr),
        OpscopeMonitorWriteReport(nullptr, "x")}) {
    EXPECT_EQ(status, kOpscopeInvalidArgument);
  }
}

TEST(CApi, BadArgumentsAreNamed) {
  for (const std::string& name : {std::string(), std::string(1025, 'x')}) {
    EXPECT_FALSE(Monitor(name));
    EXPECT_THAT(OpscopeLastError(), HasSubstr("name"));
  }
  EXPECT_TRUE(Monitor(std::string(1024, 'x')));
  EXPECT_EQ(OpscopeMonitorCreate(nullptr, nullptr), nullptr);
  MonitorOptions options;
  EXPECT_EQ(options.SetWarmUp(-1), kOpscopeInvalidArgument);
  EXPECT_EQ(options.SetWarmUp(251), kOpscopeInvalidArgument);
  EXPECT_THAT(OpscopeLastError(), HasSubstr("warm-up"));
  EXPECT_EQ(options.SetKernelBudget(NAN), kOpscopeInvalidArgument);
  EXPECT_THAT(OpscopeLastError(), HasSubstr("budget"));
  EXPECT_EQ(options.SetMemoryBudget(-1), kOpscopeInvalidArgument);
  EXPECT_THAT(OpscopeLastError(), HasSubstr("memory budget"));
  EXPECT_EQ(options.SetModelVersion(std::string(1025, 'x')),
            kOpscopeInvalidArgument);
  EXPECT_THAT(OpscopeLastError(), HasSubstr("version"));
}

TEST(CApi, AReportThatNoReaderWouldOpenIsRefusedAndNotReset) {
  report::ReportT huge;
  report::Append(huge.models).name.resize(report::kMaxReportBytes);
  const std::string path = ::testing::TempDir() + "huge.opscope";
  const auto reporter = [&](const auto& deliver) {
    EXPECT_FALSE(deliver(huge));
    return false;
  };
  EXPECT_EQ(c::WriteReport(reporter, path.c_str()), kOpscopeLimitReached);
  EXPECT_THAT(OpscopeLastError(), HasSubstr("256 MiB"));
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(CApi, AMonitorThatSawNothingWritesAValidReport) {
  Monitor monitor("idle");
  const std::string path = ::testing::TempDir() + "opscope idle 模型.opscope";
  ASSERT_EQ(monitor.WriteReport(path), kOpscopeOk);
  const report::ReportT report = analysis::LoadReport(path);
  std::remove(path.c_str());
  EXPECT_EQ(report.models.at(0)->name, "idle");
  EXPECT_FALSE(report.devices.at(0)->cpu.empty());
  EXPECT_GE(report.devices[0]->clusters.at(0)->cores, 1U);

  const analysis::Json json = test::Snapshot(monitor).json();
  EXPECT_EQ(json["inferences"]["count"], 0);
  EXPECT_TRUE(json["inferences"]["p50_ns"].is_null());
  EXPECT_TRUE(json["memory"]["arena_bytes"].is_null());
}

}  // namespace
}  // namespace opscope
