#include "opscope/profiling/series_table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "opscope/tests/support/allocations.h"

namespace opscope::profiling {
namespace {

TEST(SeriesTable, AgreesWithThePlainSeriesFromZeroToHours) {
  std::mt19937_64 random(1);
  SeriesTable table(3);
  for (int round = 0; round < 2; ++round) {
    report::SeriesT expected;
    for (int i = 0; i < 20000; ++i) {
      const uint64_t ns = random() >> (20 + random() % 44);
      table.Add(1, ns, /*steady=*/true);
      report::AddSample(ns, expected);
    }
    table.Add(1, 500, /*steady=*/false);
    const auto series = table.Read(1);
    EXPECT_EQ(series->count, expected.count + 1);
    EXPECT_EQ(series->total, expected.total + 500);
    EXPECT_EQ(series->steady_total, expected.steady_total);
    EXPECT_EQ(series->zero_count, expected.zero_count);
    EXPECT_EQ(series->min, expected.min);
    EXPECT_EQ(series->max, expected.max);
    EXPECT_EQ(series->buckets, expected.buckets);
    EXPECT_EQ(series->bucket_counts, expected.bucket_counts);
    EXPECT_EQ(table.Read(0), nullptr);
    EXPECT_EQ(table.Read(2), nullptr);
    table.Clear();
    EXPECT_EQ(table.Read(1), nullptr);
  }
}

TEST(SeriesTable, LosesNoSampleWhereACounterWraps) {
  // Around the wraps of a counter, of a block, and of a counter's block.
  for (const uint64_t count : {255, 256, 257, 65'535, 65'536, 65'537,
                               (1 << 24) - 1, 1 << 24, (1 << 24) + 257}) {
    SeriesTable table(2);
    for (uint64_t i = 0; i < count; ++i) table.Add(0, 700, /*steady=*/true);
    const uint64_t long_count = std::min<uint64_t>(count, 70'000);
    for (uint64_t i = 0; i < long_count; ++i)
      table.Add(1, 9'000'000'000, /*steady=*/true);
    EXPECT_EQ(table.Read(0)->bucket_counts, std::vector<uint64_t>{count});
    EXPECT_EQ(table.Read(0)->buckets.at(0), report::BucketIndex(700));
    EXPECT_EQ(table.Read(1)->bucket_counts, std::vector<uint64_t>{long_count});
    EXPECT_EQ(table.Read(1)->buckets.at(0), report::BucketIndex(9'000'000'000));
  }
}

TEST(SeriesTable, MovesEverySampleOnceEvenIfMemoryRunsOut) {
  for (const bool runs_out : {false, true}) {
    std::array<SeriesTable, 2> tables = {SeriesTable(1), SeriesTable(1)};
    report::SeriesT expected;
    // The second table has more octaves than the first has room for.
    for (uint64_t ns = 0; ns < uint64_t{1} << 36; ns = ns * 3 + 1) {
      for (int i = 0; i < (ns == 1 ? 100'000 : 600); ++i) {
        tables[ns > 1000 || i % 3 != 0].Add(0, ns, /*steady=*/true);
        report::AddSample(ns, expected);
      }
    }
    tables[1].Add(0, 5, /*steady=*/false);
    if (runs_out) {
      const test::AllocationWatch no_memory(1, /*persist=*/false);
      EXPECT_THROW(tables[0].TakeFrom(tables[1]), std::bad_alloc);
    }
    tables[0].TakeFrom(tables[1]);
    const auto sum = tables[0].Read(0);
    EXPECT_EQ(sum->buckets, expected.buckets);
    EXPECT_EQ(sum->bucket_counts, expected.bucket_counts);
    EXPECT_EQ(sum->count, expected.count + 1);
    EXPECT_EQ(sum->total, expected.total + 5);
    EXPECT_EQ(sum->max, expected.max);
    EXPECT_EQ(tables[1].Read(0), nullptr);
  }
}

TEST(SeriesTable, KeepsSeriesApartWhenItsPoolGrows) {
  SeriesTable table(2);
  std::array<report::SeriesT, 2> expected;
  for (uint64_t ns = 1; ns < uint64_t{1} << 36; ns = ns * 3 / 2 + 1) {
    for (size_t series = 0; series < 2; ++series) {
      for (size_t i = 0; i < 300 * (series + 1); ++i) {
        table.Add(series, ns, /*steady=*/true);
        report::AddSample(ns, expected[series]);
      }
    }
  }
  for (size_t series = 0; series < 2; ++series) {
    EXPECT_EQ(table.Read(series)->buckets, expected[series].buckets);
    EXPECT_EQ(table.Read(series)->bucket_counts,
              expected[series].bucket_counts);
  }
}

}  // namespace
}  // namespace opscope::profiling
