// For tests that cause slowness, and expect a finding about it.

#ifndef OPSCOPE_TESTS_SUPPORT_CAUSES_H_
#define OPSCOPE_TESTS_SUPPORT_CAUSES_H_

#include <gtest/gtest.h>

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "opscope/analysis/findings/diagnosis.h"
#include "opscope/analysis/findings/habits.h"
#include "opscope/tests/support/harness.h"
#include "opscope/tests/support/scripted_delegate.h"

namespace opscope::test {

using Findings = std::map<std::string, std::string>;

inline void Spin(std::chrono::nanoseconds time) {
  const auto until = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < until) {
  }
}

// Those about time; not about placement or memory.
inline Findings FindingsOf(Monitor& monitor) {
  Findings findings;
  const Snapshot report(monitor);
  const analysis::Analysis analysis(*report);
  for (const auto& list :
       {analysis::Diagnose(*report),
        analysis::FindCostlyHabits(*report, analysis.audit)}) {
    for (const auto& finding : list) findings[finding.kind] = finding.text;
  }
  return findings;
}

// The machine that runs the tests may bring slowness of its own, so a cause has
// to come out alone in one of several tries.
template <typename Function>
void ExpectOnly(const std::string& kind, const std::string& text,
                Function cause, const std::set<std::string>& ignored = {}) {
  Findings findings;
  // Long enough for a heavy test beside this one to end.
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::seconds(40);
  while (std::chrono::steady_clock::now() < deadline) {
    Monitor monitor("model");
    cause(monitor);
    findings = FindingsOf(monitor);
    for (const std::string& each : ignored) findings.erase(each);
    if (kind.empty() ? findings.empty()
                     : findings.size() == 1 && findings.count(kind) == 1 &&
                           findings[kind].find(text) != std::string::npos) {
      return;
    }
  }
  ADD_FAILURE() << "expected only '" << kind << "', got "
                << ::testing::PrintToString(findings);
}

// A model whose delegate takes as long as it is told to.
class Paced {
 public:
  explicit Paced(Monitor& monitor)
      : interpreter_("three", monitor.get(), {delegate_.get()}) {
    delegate_.on_invoke = [this](TfLiteContext*) {
      Spin(time_);
      return kTfLiteOk;
    };
  }

  void Run(int inferences, std::chrono::nanoseconds time) {
    time_ = time;
    interpreter_.Run(inferences);
  }

 private:
  std::chrono::nanoseconds time_{0};
  ScriptedDelegate delegate_{{1}};
  Interpreter interpreter_;
};

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_CAUSES_H_
