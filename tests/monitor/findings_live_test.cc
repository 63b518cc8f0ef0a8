// Each test causes a situation, and has a control that must raise nothing.

#include <gmock/gmock.h>

#include <chrono>
#include <optional>

#include "opscope/tests/support/causes.h"

namespace opscope::test {
namespace {

// These runs are long enough for other tests to stall some of their inferences.
template <typename Function>
void Expect(const std::string& kind, const std::string& text, Function cause) {
  ExpectOnly(kind, text, cause,
             {"competing_thread", "slow_operator", "slow_unknown"});
}

// `ms_at(i)` is how long inference number `i` takes.
template <typename Function>
auto Pacing(int inferences, Function ms_at) {
  return [=](Monitor& monitor) {
    Paced model(monitor);
    for (int i = 0; i < inferences; ++i)
      model.Run(1,
                std::chrono::microseconds(static_cast<int>(1000 * ms_at(i))));
  };
}

TEST(Patterns, AnEvenPaceRaisesNothing) {
  Expect("", "", Pacing(600, [](int) { return 0.5; }));
}

TEST(Patterns, LatencySettlesOverThirtyInferences) {
  Expect("slow_start", "after about 32 inferences",
         Pacing(200, [](int i) { return std::max(7 - 0.2 * i, 1.0); }));
  Expect("", "", Pacing(200, [](int i) { return i < 3 ? 3.0 : 1.0; }));
}

TEST(Patterns, LatencyTriplesOverSixHundredInferences) {
  Expect("drift", "rises", Pacing(600, [](int i) { return 0.5 + i / 600.0; }));
  Expect("", "", Pacing(600, [](int i) { return 0.5 + i / 6000.0; }));
}

TEST(Patterns, ThreeInferencesInTenAreSlower) {
  const auto slower_by = [](double factor) {
    return Pacing(200, [=](int i) { return i * 3 % 10 < 3 ? factor : 1.0; });
  };
  Expect("two_speeds", "30% of the inferences", slower_by(1.8));
  Expect("", "", slower_by(1.15));
}

TEST(Patterns, AChangeOfSpeedThatLastsIsNotTwoSpeeds) {
  Expect("", "",
         Pacing(200, [](int i) { return i >= 80 && i < 140 ? 1.8 : 1.0; }));
}

TEST(Habits, ANewInterpreterForEveryFrame) {
  const auto frames = [](int interpreters, int inferences) {
    return [=](Monitor& monitor) {
      for (int i = 0; i < interpreters; ++i) {
        const auto xnnpack = Xnnpack();
        Interpreter("dense", monitor.get(), {xnnpack.get()}).Run(inferences);
      }
    };
  };
  Expect("new_interpreters", "12 interpreters for 12 inferences",
         frames(12, 1));
  Expect("", "", frames(1, 12));
}

TEST(Habits, ANewInputShapeOnEveryCall) {
  const auto resizing_every = [](int calls, bool marks_phase) {
    return [=](Monitor& monitor) {
      Interpreter interpreter("chain_1000", monitor.get());
      for (int i = 0; i < 60; ++i) {
        std::optional<ScopedCall> call;
        if (!marks_phase) call.emplace(monitor);
        if (i % calls == 0) {
          std::optional<ScopedPhase> phase;
          if (marks_phase) phase.emplace(monitor, kOpscopePhaseAllocation);
          interpreter.Resize(0, {2 + i, 4});
          interpreter.Allocate();
        }
        interpreter.Run();
      }
    };
  };
  for (const bool marks_phase : {true, false}) {
    Expect("resizing", "of 60 inferences", resizing_every(1, marks_phase));
    Expect("", "", resizing_every(30, marks_phase));
  }
}

TEST(Habits, XnnpackHasOneOfFourThreads) {
  const auto run = [](int threads, int xnnpack_threads) {
    Monitor monitor("hand");
    const auto xnnpack = Xnnpack(xnnpack_threads);
    TfLiteInterpreterOptions* options = Runtime().CreateOptions(monitor.get());
    Runtime().InterpreterOptionsSetNumThreads(options, threads);
    Interpreter(options, "hand_landmark_full", {xnnpack.get()}).Run(5);
    return FindingsOf(monitor)["xnnpack_threads"];
  };
  EXPECT_THAT(run(4, 1),
              ::testing::HasSubstr("has 4 threads, but XNNPACK has one"));
  EXPECT_EQ(run(4, 4), "");
  EXPECT_EQ(run(1, 1), "");
}

TEST(Findings, ARefusalForADynamicTensorNamesItAndItsNode) {
  const auto run = [](const char* model) {
    Monitor monitor(model);
    // Like the GPU's, it does not allow dynamic tensors.
    ScriptedDelegate delegate({1});
    Interpreter interpreter(model, monitor.get());
    interpreter.Apply(delegate.get());
    interpreter.Reset();
    if (model == std::string("dynamic")) interpreter.SetInt(0, 4);
    interpreter.Run(2);
    const Snapshot report(monitor);
    for (const auto& finding : analysis::Analysis(*report).findings) {
      if (finding.kind == "dynamic_tensor") return finding.text;
    }
    return std::string();
  };
  EXPECT_THAT(run("dynamic"),
              ::testing::ContainsRegex("tensor 2 .t2.*node 0 .FILL"));
  EXPECT_EQ(run("three"), "");
}

}  // namespace
}  // namespace opscope::test
