#include <gmock/gmock.h>

#include <string>

#include "opscope/analysis/memory/query.h"
#include "opscope/analysis/model/error.h"
#include "opscope/tests/support/made_reports.h"

namespace opscope::analysis {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using Rows = std::vector<MemoryRow>;

MemoryRow Peak(const char* name, int64_t bytes, int64_t ns) {
  MemoryRow row = {name, bytes};
  row.peak_ns = ns;
  return row;
}

MemoryRow Allocated(const char* name, int64_t bytes, int64_t from,
                    MemoryRow::Number to) {
  MemoryRow row = {name, bytes};
  row.allocated_ns = from;
  row.released_ns = to;
  return row;
}

MemoryQuery Of(MemoryList list, const char* sort = nullptr) {
  MemoryQuery query;
  query.list = list;
  if (sort != nullptr) query.sort = sort;
  return query;
}

MemoryAnswer Compare(const Rows& candidate, const Rows& baseline,
                     const MemoryQuery& query) {
  return AskRows(query, PairByName(baseline, candidate), /*compared=*/true);
}

std::vector<std::string> Column(const MemoryAnswer& answer,
                                const char* name = "name") {
  std::vector<std::string> texts;
  for (const auto& row : answer.listing.rows) {
    const Value& value = row.at(answer.listing.Find(name).value());
    texts.push_back(value.index() == 0   ? "null"
                    : value.index() == 1 ? std::to_string(std::get<1>(value))
                                         : std::get<2>(value));
  }
  return texts;
}

TEST(MemoryDiff, SubtractsTheBaseline) {
  const MemoryAnswer components =
      Compare({Peak("TSYNC", 1065, 12789), Peak("SLOG", 25936, 196327)},
              {Peak("SLOG", 128527, 25397), Peak("TSYNC", 2267, 21569)},
              Of(MemoryList::kComponents));
  EXPECT_THAT(Column(components), ElementsAre("SLOG", "TSYNC"));
  EXPECT_THAT(Column(components, "bytes"), ElementsAre("-102591", "-1202"));
  EXPECT_THAT(Column(components, "peak_ns"), ElementsAre("170930", "-8780"));
  EXPECT_THAT(Column(components, "baseline_bytes"),
              ElementsAre("128527", "2267"));

  const MemoryAnswer allocations =
      Compare({Allocated("empty_strided", 100, 19235, 21478),
               Allocated("matmul", 1000, 178254, 199375)},
              {Allocated("empty_strided", 173, 33980, 49211),
               Allocated("matmul", 477, 1230, 120211)},
              Of(MemoryList::kAllocations, "name"));
  EXPECT_THAT(Column(allocations, "bytes"), ElementsAre("-73", "523"));
  EXPECT_THAT(Column(allocations, "allocated_ns"),
              ElementsAre("-14745", "177024"));
  EXPECT_THAT(Column(allocations, "released_ns"),
              ElementsAre("-27733", "79164"));
}

TEST(MemoryDiff, AMissingSideIsLabelledAndHasNoTimes) {
  const Rows rows = {Allocated("a", 100, 5, 9)};
  MemoryQuery query = Of(MemoryList::kAllocations);
  query.time = Range{4, 6};
  query.within = true;
  const MemoryAnswer added = Compare(rows, {}, query);
  EXPECT_THAT(Column(added, "bytes"), ElementsAre("100"));
  EXPECT_THAT(Column(added, "status"), ElementsAre("added"));
  EXPECT_THAT(Column(added, "baseline_bytes"), ElementsAre("null"));
  EXPECT_THAT(Column(added, "allocated_ns"), ElementsAre("null"));
  const MemoryAnswer removed = Compare({}, rows, query);
  EXPECT_THAT(Column(removed, "bytes"), ElementsAre("-100"));
  EXPECT_THAT(Column(removed, "status"), ElementsAre("removed"));
}

TEST(MemoryDiff, DuplicatesPairInOrderAndAreFlagged) {
  const MemoryAnswer answer =
      Compare({Peak("a", 10, 0), Peak("a", 30, 0)}, {Peak("a", 4, 0)},
              Of(MemoryList::kComponents));
  EXPECT_THAT(Column(answer, "bytes"), ElementsAre("6", "30"));
  EXPECT_THAT(Column(answer, "ambiguous"), ElementsAre("1", "1"));
}

TEST(MemoryDiff, TheSizeRangeIsTheRealOne) {
  const MemoryAnswer answer = Compare(
      {Peak("a", 12014, 0), Peak("new", 25999, 0), Peak("b", 13000, 0)},
      {Peak("a", 55897, 0), Peak("b", 1230, 0)}, Of(MemoryList::kComponents));
  EXPECT_EQ(answer.size_range->low, -43883);
  EXPECT_EQ(answer.size_range->high, 25999);
}

class Allocations : public ::testing::Test {
 protected:
  std::vector<std::string> Names() {
    return Column(Compare(candidate_, baseline_, query_));
  }

  Rows candidate_ = {Allocated("ge", 1000, 190235, 211478),
                     Allocated("matmul", 3000, 25230, 120233),
                     Allocated("matmulv3", 2364, 133100, 145257)};
  Rows baseline_ = {Allocated("ge", 2000, 186235, 215478),
                    Allocated("matmul", 2000, 17650, 95230),
                    Allocated("matmulv3", 2000, 13100, 148257)};
  MemoryQuery query_ = Of(MemoryList::kAllocations, "name");
};

TEST_F(Allocations, FilterByNameInAnyCaseAndBySizeChange) {
  query_.name = "MatMul";
  query_.size = Range{-750, 990};
  EXPECT_THAT(Names(), ElementsAre("matmulv3"));
}

TEST_F(Allocations, EachSideMustPassTheTimeFilter) {
  query_.time = Range{140012, 216054};
  EXPECT_THAT(Names(), ElementsAre("ge", "matmulv3"));
  query_.within = true;
  baseline_[0] = Allocated("ge", 2000, 136235, 216478);
  EXPECT_THAT(Names(), ElementsAre("matmulv3"));
}

TEST_F(Allocations, SortAsNumbersAndFilterByAnyColumn) {
  query_.sort = "bytes";
  EXPECT_THAT(Names(), ElementsAre("ge", "matmulv3", "matmul"));
  query_.sort = "allocated_ns";
  EXPECT_THAT(Names(), ElementsAre("ge", "matmul", "matmulv3"));
  query_.ranges = {{"allocated_ns", {4000, 7580}}};
  EXPECT_THAT(Names(), ElementsAre("ge", "matmul"));
}

TEST_F(Allocations, WhatIsNotReleasedIsAliveAndLatest) {
  candidate_[1].released_ns.reset();
  query_.sort = "released_ns";
  const auto names = [&] {
    return Column(
        AskRows(query_, PairByName({}, candidate_), /*compared=*/false));
  };
  EXPECT_THAT(names(), ElementsAre("matmulv3", "ge", "matmul"));
  query_.descending = true;
  EXPECT_THAT(names(), ElementsAre("matmul", "ge", "matmulv3"));
  query_.time = Range{900000, 900000};
  EXPECT_THAT(names(), ElementsAre("matmul"));
}

struct Planned {
  const char* name;
  int32_t first;
  int32_t last;
  uint64_t bytes;
  int64_t offset = -1;
};

// A model of `steps` nodes whose arena holds `tensors`, apart unless placed.
report::ReportT WithArena(size_t steps, const std::vector<Planned>& tensors) {
  report::ReportT report =
      test::ChainReport(std::vector<test::Layer>(steps, {"ADD", ""}));
  report::ModelT& model = *report.models[0];
  report::SubgraphMemoryT& memory =
      report::Ensure(model.plans[0]->subgraphs[0]->memory);
  for (const Planned& planned : tensors) {
    report::LiveTensorT& tensor = report::Append(memory.tensors);
    tensor.index = static_cast<int32_t>(model.subgraphs[0]->tensors.size());
    report::Append(model.subgraphs[0]->tensors).name = planned.name;
    tensor.storage = report::Storage::Arena;
    tensor.bytes = planned.bytes;
    tensor.offset = planned.offset >= 0
                        ? planned.offset
                        : static_cast<int64_t>(memory.arena_bytes);
    tensor.first_step = planned.first;
    tensor.last_step = planned.last;
    memory.arena_bytes =
        std::max(memory.arena_bytes, tensor.offset + tensor.bytes);
  }
  return report;
}

class Tensors : public ::testing::Test {
 protected:
  std::vector<std::string> Names() { return Column(study_.Ask(query_)); }

  const report::ReportT to_ =
      WithArena(1701, {{"RmsNorm-op8", 198, 328, 16031},
                       {"ReduceMax-op6", 1270, 1271, 24095},
                       {"OneHot-op8", 1608, 1685, 27044}});
  const report::ReportT from_ =
      WithArena(1701, {{"RmsNorm-op8", 105, 300, 15000},
                       {"ReduceMax-op6", 1277, 1278, 15092},
                       {"OneHot-op8", 1601, 1700, 28049}});
  const ModelSummary candidate_ = Summarize(*to_.models[0]);
  const ModelSummary baseline_ = Summarize(*from_.models[0]);
  const MemoryStudy study_{candidate_, &baseline_};
  MemoryQuery query_;
};

TEST_F(Tensors, FilterByNameSizeAndNode) {
  query_.name = "op8";
  query_.size = Range{-1000, 2000};
  const MemoryAnswer answer = study_.Ask(query_);
  EXPECT_THAT(Column(answer), ElementsAre("RmsNorm-op8"));
  EXPECT_THAT(Column(answer, "first_node"), ElementsAre("93"));
  EXPECT_THAT(Column(answer, "last_node"), ElementsAre("28"));
  EXPECT_THAT(Column(answer, "bytes"), ElementsAre("1031"));
  query_ = {};
  query_.nodes = Range{1200, 1300};
  EXPECT_THAT(Names(), ElementsAre("ReduceMax-op6"));
}

TEST_F(Tensors, TheNodeFilterFindsWhatSpansIt) {
  query_.nodes = Range{200, 210};
  EXPECT_THAT(Names(), ElementsAre("RmsNorm-op8"));
  query_.within = true;
  EXPECT_THAT(Names(), IsEmpty());
  query_ = {};
  query_.at_peak = true;
  EXPECT_THAT(Names(), ElementsAre("OneHot-op8"));
}

TEST_F(Tensors, SortEitherWayWithTiesInPlace) {
  const std::string rms = "RmsNorm-op8";
  const std::string reduce = "ReduceMax-op6";
  const std::string hot = "OneHot-op8";
  const std::pair<const char*, std::vector<std::string>> orders[] = {
      {"first_node", {reduce, hot, rms}},
      {"last_node", {hot, reduce, rms}},
      {"name", {hot, reduce, rms}},
      {"bytes", {hot, rms, reduce}}};
  for (const auto& [column, order] : orders) {
    query_.sort = column;
    query_.descending = false;
    EXPECT_EQ(Names(), order) << column;
    query_.descending = true;
    EXPECT_EQ(Names(), std::vector(order.rbegin(), order.rend())) << column;
  }
  query_.sort = "kind";
  for (const bool descending : {false, true}) {
    query_.descending = descending;
    EXPECT_THAT(Names(), ElementsAre(hot, reduce, rms));
  }
}

TEST(Components, SortByEachColumnAndNoOther) {
  const Rows rows = {Peak("SLOG", 2967, 189657), Peak("APP", 8914, 29301),
                     Peak("PTA", 12599, 350417)};
  const Rows zeros = {Peak("SLOG", 0, 0), Peak("APP", 0, 0), Peak("PTA", 0, 0)};
  const auto by = [&](const char* column) {
    return Column(Compare(rows, zeros, Of(MemoryList::kComponents, column)));
  };
  EXPECT_THAT(by("name"), ElementsAre("APP", "PTA", "SLOG"));
  EXPECT_THAT(by("peak_ns"), ElementsAre("APP", "SLOG", "PTA"));
  EXPECT_THAT(by("bytes"), ElementsAre("SLOG", "APP", "PTA"));
  EXPECT_THAT([&] { by("allocated_ns"); },
              ThrowsMessage<Error>(HasSubstr("--sort allocated_ns")));
}

TEST(Components, PagesKeepTheTotal) {
  MemoryQuery query = Of(MemoryList::kComponents);
  query.page_size = 10;
  query.page = 14;
  const MemoryAnswer last = Compare(Rows(135, Peak("a", 1, 1)), {}, query);
  EXPECT_EQ(last.listing.rows.size(), 5U);
  EXPECT_EQ(last.total, 135U);
  query.page = 2;
  const MemoryAnswer beyond = Compare(Rows(10, Peak("a", 1, 1)), {}, query);
  EXPECT_THAT(beyond.listing.rows, IsEmpty());
  EXPECT_EQ(beyond.total, 10U);
}

TEST(Curves, ATensorLivesThroughItsLastStepAndAnAliasCountsOnce) {
  const report::ReportT report = WithArena(
      4, {{"a", 0, 1, 100, 0}, {"in place", 1, 2, 100, 0}, {"b", 2, 3, 30}});
  const ModelSummary summary = Summarize(*report.models[0]);
  EXPECT_THAT(
      Column(MemoryStudy(summary, nullptr).Ask(Of(MemoryList::kNodeCurve)),
             "live_bytes"),
      ElementsAre("100", "100", "130", "30"));
}

TEST(Curves, MergeWithoutInterpolating) {
  report::ReportT to = WithArena(2, {{"a", 0, 1, 8}});
  report::ReportT from = WithArena(1, {{"a", 0, 0, 4}});
  report::Ensure(to.models[0]->memory).process = {{100, 1, 2, 2},
                                                  {256, 3, 4, 4}};
  report::Ensure(from.models[0]->memory).process = {{100, 5, 6, 6},
                                                    {200, 7, 8, 8}};
  const ModelSummary candidate = Summarize(*to.models[0]);
  const ModelSummary baseline = Summarize(*from.models[0]);
  const MemoryStudy study(candidate, &baseline);
  const MemoryAnswer by_time = study.Ask(Of(MemoryList::kTimeCurve));
  EXPECT_EQ(by_time.listing.columns.size(), 9U);
  EXPECT_THAT(Column(by_time, "time_ns"), ElementsAre("100", "200", "256"));
  EXPECT_THAT(Column(by_time, "candidate_process_high_bytes"),
              ElementsAre("2", "null", "4"));
  EXPECT_THAT(Column(by_time, "baseline_process_high_bytes"),
              ElementsAre("6", "8", "null"));
  const MemoryAnswer by_node = study.Ask(Of(MemoryList::kNodeCurve));
  EXPECT_THAT(Column(by_node, "candidate_live_bytes"), ElementsAre("8", "8"));
  EXPECT_THAT(Column(by_node, "baseline_live_bytes"), ElementsAre("4", "null"));
}

}  // namespace
}  // namespace opscope::analysis
