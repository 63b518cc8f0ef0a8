#include "opscope/analysis/findings/diagnosis.h"

#include <gmock/gmock.h>

#include "opscope/analysis/findings/findings.h"
#include "opscope/report/series.h"
#include "opscope/tests/support/made_reports.h"

namespace opscope::analysis {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// No test machine has cores of two kinds.
std::vector<std::string> SlowCoreFindings(uint64_t second_cluster_ns) {
  const report::ReportT report = test::ChainReport({{"ADD", "sum"}});
  for (const bool is_second : {false, true}) {
    report::ConditionT& condition =
        report::Append(report.models[0]->plans[0]->conditions);
    condition.is_built_in = true;
    report::TagT& tag = report::Append(condition.tags);
    tag.key = "cluster";
    tag.value = is_second ? "1" : "0";
    for (int i = 0; i < 50; ++i) {
      report::AddSample(is_second ? second_cluster_ns : 1'000'000,
                        report::Ensure(condition.latency));
    }
  }
  const ModelSummary summary = Summarize(*report.models[0]);
  const Analysis analysis(summary);
  std::vector<std::string> texts;
  for (const Finding& finding : analysis.findings) {
    if (finding.kind == "slow_core") texts.push_back(finding.text);
  }
  return texts;
}

TEST(Diagnosis, NamesAClusterOnlyIfItIsClearlySlower) {
  EXPECT_THAT(SlowCoreFindings(3'000'000),
              ElementsAre(HasSubstr("cores of cluster 1")));
  EXPECT_THAT(SlowCoreFindings(300'000),
              ElementsAre(HasSubstr("cores of cluster 0")));
  EXPECT_THAT(SlowCoreFindings(1'100'000), ElementsAre());
}

// Of 40 slow inferences, the CPU time of 30 was not read.
std::vector<std::string> CausesWhen(uint64_t waiting) {
  const report::ReportT report =
      test::ChainReport({{"ADD", "sum"}}, /*slowdown=*/100);
  report::PlanT& plan = *report.models[0]->plans[0];
  const uint64_t each_ns = plan.latency->steady_total / 200;
  report::OutliersT& outliers = report::Ensure(plan.outliers);
  outliers.slow = 40;
  outliers.slow_ns = 40 * each_ns;
  outliers.unread = 30;
  outliers.unread_ns = 30 * each_ns;
  outliers.waiting = waiting;
  outliers.waiting_ns = waiting * each_ns;
  std::vector<std::string> causes;
  for (const Finding& finding : Diagnose(Summarize(*report.models[0])))
    causes.push_back(finding.kind + ": " + finding.text);
  return causes;
}

TEST(Diagnosis, JudgesUnreadSlowInferencesByThoseThatWereRead) {
  EXPECT_THAT(CausesWhen(/*waiting=*/9),
              ElementsAre(AllOf(HasSubstr("competing_thread"),
                                HasSubstr("9 slow inferences"),
                                HasSubstr("30 more was not read"))));
  EXPECT_THAT(CausesWhen(/*waiting=*/1),
              ElementsAre(HasSubstr("slow_unknown: 39 inferences")));
}

}  // namespace
}  // namespace opscope::analysis
