#include "opscope/analysis/diff/diff.h"

#include <gmock/gmock.h>

#include <map>
#include <string>

#include "opscope/analysis/model/error.h"
#include "opscope/tests/support/made_reports.h"

namespace opscope::analysis {
namespace {

using test::ChainReport;
using test::Layer;
using ::testing::ElementsAre;
using Layers = std::vector<Layer>;

// For each of the candidate's nodes, the baseline's index, or -1.
std::vector<int> Partners(const Layers& from, const Layers& to,
                          int* ambiguous = nullptr) {
  const report::ReportT a = ChainReport(from);
  const report::ReportT b = ChainReport(to);
  const ModelSummary baseline = Summarize(*a.models[0]);
  const ModelSummary candidate = Summarize(*b.models[0]);
  std::vector<int> partners;
  for (const NodePair& pair : MatchNodes(baseline, candidate).pairs) {
    if (pair.candidate != nullptr)
      partners.push_back(pair.baseline != nullptr ? pair.baseline->index : -1);
    if (ambiguous != nullptr && pair.ambiguous) ++*ambiguous;
  }
  return partners;
}

TEST(Matching, NamesPlaceAnInsertionAmongLikeLayers) {
  int ambiguous = 0;
  EXPECT_THAT(
      Partners({{"CONV", "c1"}, {"CONV", "c2"}, {"CONV", "c3"}},
               {{"CONV", "c1"}, {"CONV", "c9"}, {"CONV", "c2"}, {"CONV", "c3"}},
               &ambiguous),
      ElementsAre(0, -1, 1, 2));
  EXPECT_EQ(ambiguous, 0);
}

TEST(Matching, StructureWinsWhenAnInsertionRenumbersTheNames) {
  EXPECT_THAT(Partners({{"CONV", "c1", 4},
                        {"CONV", "c2", 8},
                        {"CONV", "c3", 16},
                        {"CONV", "c4", 32}},
                       {{"CONV", "c1", 4},
                        {"CONV", "c2", 4},
                        {"CONV", "c3", 8},
                        {"CONV", "c4", 16},
                        {"CONV", "c5", 32}}),
              ElementsAre(0, -1, 1, 2, 3));
}

TEST(Matching, LikeLayersWithoutNamesAreFlagged) {
  int ambiguous = 0;
  EXPECT_THAT(
      Partners(Layers(3, {"ADD", ""}), Layers(4, {"ADD", ""}), &ambiguous),
      ElementsAre(0, 1, 2, -1));
  EXPECT_GT(ambiguous, 0);
}

TEST(Matching, FollowsReorderedNodes) {
  EXPECT_THAT(Partners({{"ADD", "a"}, {"MUL", "b"}, {"ABS", "c"}},
                       {{"ABS", "c"}, {"ADD", "a"}, {"MUL", "b"}}),
              ElementsAre(2, 0, 1));
}

TEST(Matching, InsertionsShiftNothingInALargeGraph) {
  Layers from;
  Layers to;
  std::vector<int> expected;
  for (int i = 0; i < 3000; ++i) {
    if (i % 7 == 3) {
      to.push_back({"RELU", "extra", 8});
      expected.push_back(-1);
    }
    from.push_back({i % 2 == 0 ? "ADD" : "MUL", "t" + std::to_string(i)});
    to.push_back({from.back().type, "t" + std::to_string(to.size())});
    expected.push_back(i);
  }
  EXPECT_EQ(Partners(from, to), expected);
}

struct Outcome {
  Verdict verdict;
  std::string first;
};

// Each slowdown is a run. The sides take turns, or follow each other.
Outcome Compare(const Layers& from, const std::vector<double>& from_runs,
                const Layers& to, const std::vector<double>& to_runs,
                const DiffOptions& options = {}, bool in_turns = true) {
  RunSet sides[2];
  for (const size_t side : {0, 1}) {
    const std::vector<double>& runs = side == 0 ? from_runs : to_runs;
    for (size_t i = 0; i < runs.size(); ++i) {
      report::ReportT report = ChainReport(side == 0 ? from : to, runs[i]);
      report.launch = report.start_unix_ns =
          1 + (in_turns ? 2 * i + side : i + 100 * side);
      sides[side].Add(report);
    }
  }
  const auto baseline = Summarize(sides[0].merged());
  const auto candidate = Summarize(sides[1].merged());
  const ModelDiff diff(sides[0], sides[1], PairModels(baseline, candidate)[0],
                       options);
  return {diff.verdict, diff.Deciding()->blame.operators.at(0).node()->name()};
}

Layers Network(uint64_t c_ns = 300'000) {
  return {{"CONV", "a"},
          {"ADD", "b"},
          {"CONV", "c", 8, c_ns},
          {"MUL", "d"},
          {"CONV", "e", 8, 500'000}};
}

TEST(Verdict, ASlowerMachineIsNoRegression) {
  EXPECT_EQ(Compare(Network(), {1}, Network(), {1.02}).verdict,
            Verdict::kUnchanged);
  EXPECT_EQ(Compare(Network(), {1}, Network(), {1.7}).verdict,
            Verdict::kInconclusive);
  EXPECT_EQ(Compare(Network(), {1}, Network(), {2.5}).verdict,
            Verdict::kRegression);
  DiffOptions quiet;
  quiet.noise = 0.1;
  EXPECT_EQ(Compare(Network(), {1}, Network(), {1.3}, quiet).verdict,
            Verdict::kRegression);
}

TEST(Verdict, AWorkloadThatStreamsItsWeightsVariesMore) {
  const auto verdict = [](int32_t weight_columns, double slowdown) {
    const Layers dense = {
        {"FULLY_CONNECTED", "a", 1024, 500'000, weight_columns}};
    return Compare(dense, {1}, dense, {slowdown}).verdict;
  };
  EXPECT_EQ(verdict(4096, 2.9), Verdict::kInconclusive);
  EXPECT_EQ(verdict(4096, 4), Verdict::kRegression);
  EXPECT_EQ(verdict(64, 2.9), Verdict::kRegression);
}

TEST(Verdict, AChangedLayerShowsWhateverTheMachineDoes) {
  Layers heavier = Network(450'000);
  heavier[2].width = 12;
  for (const double machine : {0.6, 1.0, 1.7}) {
    const Outcome outcome = Compare(Network(), {1}, heavier, {machine});
    EXPECT_EQ(outcome.verdict, Verdict::kRegression) << machine;
    EXPECT_EQ(outcome.first, "c");
  }
  EXPECT_EQ(Compare(heavier, {1}, Network(), {1}).verdict,
            Verdict::kImprovement);
}

TEST(Verdict, ALayerOutOfLineShowsInTheSameGraph) {
  const Outcome outcome = Compare(Network(), {1}, Network(450'000), {1.1});
  EXPECT_EQ(outcome.verdict, Verdict::kRegression);
  EXPECT_EQ(outcome.first, "c");
}

TEST(Verdict, NeedsTheMinimumEffect) {
  DiffOptions lenient;
  lenient.min_effect = 0.2;
  EXPECT_EQ(Compare(Network(), {1}, Network(450'000), {1}, lenient).verdict,
            Verdict::kUnchanged);
}

TEST(Verdict, RunsTakenInTurnsShowAnEvenSlowdown) {
  const std::vector<double> from = {1, 1.03, 0.98, 1.01};
  const std::vector<double> to = {1.2, 1.22, 1.18, 1.21};
  EXPECT_EQ(Compare(Network(), from, Network(), to).verdict,
            Verdict::kRegression);
  EXPECT_EQ(
      Compare(Network(), from, Network(), to, {}, /*in_turns=*/false).verdict,
      Verdict::kInconclusive);
  EXPECT_EQ(Compare(Network(), from, Network(), {0.9, 1.6, 1, 1.3}).verdict,
            Verdict::kInconclusive);
}

TEST(Statistics, TheIntervalMatchesStudentsTable) {
  // Equal variances of 1 and three values each: t(0.995, 4) = 4.604.
  const Interval interval = DifferenceOfMeans({1, 2, 3}, {11, 12, 13});
  EXPECT_NEAR((interval.high - 10) / std::sqrt(2.0 / 3), 4.604, 0.03);
}

}  // namespace
}  // namespace opscope::analysis
