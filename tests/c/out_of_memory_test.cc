#include <gtest/gtest.h>

#include <array>
#include <filesystem>

#include "opscope/analysis/model/load.h"
#include "opscope/c/delegate.h"
#include "opscope/c/plugin.h"
#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/starvation.h"

namespace opscope::test {
namespace {

void Accept(void* /*data*/, const OpscopeRequest* /*request*/,
            OpscopeResponse* response) {
  OpscopeResponseSetStatus(response, 200);
  OpscopeResponseAddHeader(response, "Content-Type", "application/x-protobuf");
  OpscopeResponseAppendBody(response,
                            "\x0a\x10\x12\x0e"
                            "only a warning",
                            18);
}

// It checks no result, as the API allows.
void UseEverything(const char* folder, const char* file) {
  OpscopeClientOptions* settings = OpscopeClientOptionsCreate();
  OpscopeClientOptionsSetOwnThread(settings, 0);
  OpscopeClientOptionsSetEndpoint(settings, "http://collector.invalid");
  OpscopeClientOptionsSetTransport(settings, Accept, nullptr);
  OpscopeClientOptionsSetHeader(settings, "a-long-header-name", "value");
  OpscopeClientOptionsSetResourceAttribute(settings, "service.name", "app");
  OpscopeClient* client = OpscopeClientCreate(folder, settings);
  OpscopeClientOptionsDelete(settings);

  OpscopeMonitorOptions* options = OpscopeMonitorOptionsCreate();
  OpscopeMonitorOptionsSetClient(options, client);
  OpscopeMonitorOptionsSetExpectedDelegate(options, "a delegate's long name");
  OpscopeMonitor* monitor = OpscopeMonitorCreate("model", options);
  OpscopeMonitorOptionsDelete(options);
  TfLiteTelemetryProfilerStruct guest = {};
  OpscopeMonitorAddProfiler(monitor, &guest);
  OpscopeMonitorSetTag(monitor, "state", "foreground");
  OpscopeMonitorSampleSystem(monitor);
  OpscopeMonitorBeginPhase(monitor, kOpscopePhaseCreation, "label");
  OpscopeMonitorEndPhase(monitor);
  OpscopeDelegateDelete(OpscopeDelegateCreate(monitor, "2.21.0"));
  OpscopePlacementDelete(OpscopeMonitorCreatePlacement(monitor));

  OpscopePipelineOptions* tracing = OpscopePipelineOptionsCreate();
  OpscopePipelineOptionsSetClient(tracing, client);
  OpscopePipelineOptionsSetRotation(tracing, -1, 2, 2);
  OpscopePipelineOptionsSetTraceFolder(tracing, folder);
  OpscopePipeline* pipeline = OpscopePipelineCreate("camera", tracing);
  OpscopePipelineOptionsDelete(tracing);
  OpscopePipelineAddMonitor(pipeline, monitor);
  OpscopeStage* stage = OpscopePipelineAddStage(pipeline, "detect");
  OpscopeStageBegin(stage, 1);
  OpscopeStreamEmit(OpscopePipelineAddStream(pipeline, "faces"), 1);
  OpscopeStageEnd(stage);
  OpscopeStageDrop(stage, 1, "late");
  OpscopePipelineFlushTraceFiles(pipeline);
  OpscopePipelineWriteReport(pipeline, file);
  OpscopePipelineReset(pipeline);

  OpscopeClientSetConsent(client, kOpscopeConsentGiven);
  OpscopeClientFlush(client, 1000);
  OpscopeClientPoll(client);
  OpscopeClientSetEnabled(client, 0);
  OpscopeClientSetEnabled(client, 1);
  OpscopePipelineDelete(pipeline);
  OpscopeMonitorDelete(monitor);
  OpscopeClientDelete(client);

  const std::array<const char*, 2> keys = {"name", "output"};
  const std::array<const char*, 2> values = {"model", file};
  tflite_plugin_destroy_delegate(tflite_plugin_create_delegate(
      keys.data(), values.data(), keys.size(), [](const char*) {}));
}

size_t OpenFiles() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"),
                       {});
}

TEST(OutOfMemory, NeverEscapesTheApiOrLeavesABrokenFile) {
  const ClientFixture fixture;
  const std::string file = fixture.folder / "report.opscope";
  const size_t open_files = OpenFiles();
  ForEachFailure([&](const Starve& starve) {
    std::filesystem::remove_all(fixture.folder);
    std::filesystem::create_directory(fixture.folder);
    starve([&] { UseEverything(fixture.folder.c_str(), file.c_str()); });
    ASSERT_EQ(OpenFiles(), open_files);
    for (const auto& entry :
         std::filesystem::directory_iterator(fixture.folder)) {
      if (entry.path().extension() == ".opscope")
        analysis::LoadReport(entry.path());
    }
  });
}

}  // namespace
}  // namespace opscope::test
