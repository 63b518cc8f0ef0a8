// Histograms laid out for folding: updating one allocates nothing.

#ifndef OPSCOPE_PROFILING_SERIES_TABLE_H_
#define OPSCOPE_PROFILING_SERIES_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "opscope/report/series.h"

namespace opscope::profiling {

// A fixed number of series, each with 480 32-bit counters for 4 ns to
// 4 s. Counters are ordered by bucket first, so neighbouring series share
// cache lines, and unused buckets are never paged in. Other durations, and
// counters that wrap, go to a list that grows on demand. Not thread-safe.
class SeriesTable {
 public:
  explicit SeriesTable(size_t size);

  void Add(size_t series, uint64_t ns, bool steady) {
    AddEach(series, 1, steady, [ns](size_t) { return ns; });
  }

  // Adds `sample(i)` to series `first + i`, for each i below `count`.
  template <typename Function>
  void AddEach(size_t first, size_t count, bool steady, Function sample) {
    if (!steady) {
      for (size_t i = 0; i < count; ++i) {
        ++unsteady_[first + i].count;
        unsteady_[first + i].total += sample(i);
      }
      return;
    }
    const uint16_t* const short_buckets = short_buckets_.data();
    const size_t size = size_;
    uint32_t* const counters = counters_.get() + first;
    Steady* const sums = steady_.data() + first;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t ns = sample(i);
      const size_t bucket =
          ns < short_buckets_.size() ? short_buckets[ns] : BucketOf(ns);
      sums[i].total += ns;
      if (__builtin_expect(ns < sums[i].min, 0)) sums[i].min = ns;
      if (__builtin_expect(ns > sums[i].max, 0)) sums[i].max = ns;
      if (__builtin_expect(
              bucket >= kBuckets || ++counters[bucket * size + i] == 0, 0)) {
        AddRare(first + i, ns);
      }
    }
  }

  // The series so far, or null if it has no samples.
  std::unique_ptr<report::SeriesT> Read(size_t series) const;

  void Clear();

  // The bucket of each short duration. The first call makes the table.
  using ShortBuckets = std::array<uint16_t, 1024>;
  static const ShortBuckets& GetShortBuckets();

 private:
  static constexpr int kFirstBucket = -28 * report::kBucketsPerOctave;
  static constexpr uint32_t kBuckets = 30 * report::kBucketsPerOctave;

  struct Steady {
    uint64_t total = 0;
    uint64_t min = UINT64_MAX;
    uint64_t max = 0;
    uint64_t zeros = 0;
  };
  struct Unsteady {
    uint64_t count = 0;
    uint64_t total = 0;
  };
  struct Spilled {
    size_t series;
    int index;
    uint64_t count;
  };
  struct Free {
    void operator()(uint32_t* counters) const { std::free(counters); }
  };

  // Saves the arithmetic for the durations at which folding's cost matters.

  // At least kBuckets if no counter covers it.
  static uint32_t BucketOf(uint64_t ns) {
    return report::BucketIndex(ns) - kFirstBucket;
  }
  void AddRare(size_t series, uint64_t ns);
  template <typename Function>
  void ForEachUsedCounter(size_t series, Function visit) const;

  const ShortBuckets& short_buckets_ = GetShortBuckets();
  size_t size_;
  std::vector<Steady> steady_;
  std::unique_ptr<uint32_t, Free> counters_;
  std::vector<Unsteady> unsteady_;
  std::vector<Spilled> spilled_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_SERIES_TABLE_H_
