#include <gmock/gmock.h>

#include "opscope/analysis/findings/findings.h"
#include "opscope/report/series.h"
#include "opscope/tests/support/made_reports.h"

namespace opscope::analysis {
namespace {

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

}  // namespace
}  // namespace opscope::analysis
