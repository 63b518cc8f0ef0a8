#include <gtest/gtest.h>

#include <cstring>
#include <utility>

#include "opscope/analysis/model/load.h"
#include "opscope/report/merge.h"
#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/harness.h"
#include "opscope/tests/support/starvation.h"

namespace opscope::test {
namespace {

void AddReport(const std::string& bytes, report::ReportT& sum) {
  report::ReportT report = analysis::LoadReportBytes(bytes);
  report::MergeReport(report, sum);
}

TEST(OutOfMemory, InAResettingReportLosesNothingAndCountsNothingTwice) {
  ClientFixture fixture;
  Client client(fixture.folder, fixture.Options(kOpscopeConsentUnknown));
  Monitor monitor = client.CreateMonitor("three");
  Pipeline pipeline = client.CreatePipeline("camera");
  pipeline.AddMonitor(monitor);
  const Stage stage = pipeline.AddStage("a stage with a long name");
  Interpreter interpreter("three", monitor.get());
  uint64_t frames = 0;
  report::ReportT sum;
  ForEachFailure([&](const Starve& starve) {
    {
      const ScopedWork work(stage, static_cast<int64_t>(++frames));
      interpreter.Run();
    }
    OpscopeBuffer* buffer = nullptr;
    starve(
        [&] { buffer = OpscopePipelineCreateReportAndReset(pipeline.get()); });
    if (buffer != nullptr) AddReport(internal::TakeBytes(buffer), sum);
    AddReport(pipeline.Report(Reset::kYes), sum);
    // So that the next round needs as many allocations.
    client.Flush(0);
  });
  const report::ReportT spooled = fixture.Spooled();
  for (const report::ReportT* report : {&std::as_const(sum), &spooled}) {
    uint64_t nodes = 0;
    for (const auto& model : analysis::Summarize(*report)) {
      if (model.inferences > 0) nodes += model.nodes.at(2).time->count;
    }
    EXPECT_EQ(nodes, frames);
    EXPECT_EQ(report->pipelines.at(0)->stages.at(0)->run->count, frames);
  }
}

TEST(OutOfMemory, WhileAttachingOrInferringKeepsOutputsAndCounts) {
  const auto xnnpack = Xnnpack();
  Interpreter plain("mixed", nullptr, {xnnpack.get()});
  plain.Run();
  for (const bool as_delegate : {false, true}) {
    ForEachFailure([&](const Starve& starve) {
      Monitor monitor("mixed");
      const Delegate ours = AsDelegate(monitor);
      cli::Session session(Runtime(), ModelPath("mixed"));
      TfLiteInterpreter* interpreter = nullptr;
      const runtime::Tensor& input = plain.Input(0);
      plain.Reset();
      int failures = 0;
      starve([&] {
        TfLiteInterpreterOptions* options =
            Runtime().CreateOptions(as_delegate ? nullptr : monitor.get());
        if (as_delegate)
          Runtime().InterpreterOptionsAddDelegate(options, ours.get());
        Runtime().InterpreterOptionsAddDelegate(options, xnnpack.get());
        interpreter = Runtime().InterpreterCreate(session.model(), options);
        Runtime().InterpreterOptionsDelete(options);
        failures += Runtime().InterpreterAllocateTensors(interpreter);
        for (int i = 0; i < 5; ++i) {
          std::memcpy(Runtime().InterpreterGetInputTensor(interpreter, 0)->data,
                      input.data, input.bytes);
          failures += Runtime().InterpreterInvoke(interpreter);
        }
      });
      plain.Run();
      const runtime::Tensor& output =
          *Runtime().InterpreterGetOutputTensor(interpreter, 0);
      EXPECT_EQ(failures, 0);
      EXPECT_EQ(std::string(static_cast<char*>(output.data), output.bytes),
                plain.Outputs()[0]);
      Runtime().InterpreterDelete(interpreter);
      uint64_t inferences = 0;
      uint64_t lost = 0;
      const report::ReportT report =
          analysis::LoadReportBytes(monitor.Report());
      for (const auto& model : analysis::Summarize(report)) {
        inferences += model.inferences;
        lost += model.lost_events;
      }
      EXPECT_TRUE(inferences == 5 || (inferences == 0 && lost > 0))
          << inferences << " inferences, " << lost << " lost";
    });
  }
}

}  // namespace
}  // namespace opscope::test
