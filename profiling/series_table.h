// Compact histograms, laid out so that adding a sample is cheap.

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

// A fixed number of series. Each has an 8-bit counter for every bucket from
// 8 ns to 1 s, so scattered samples cost no more memory. Counters are ordered
// by bucket first, so neighbouring series share cache lines.
//
// Few counters ever wrap. Their carries, and durations outside that range, go
// to blocks of one octave each, from a pool that the series share. The pool
// starts with room for three blocks a series. Not thread-safe.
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
    uint8_t* const counters = counters_.get() + first;
    Steady* const sums = steady_.data() + first;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t ns = sample(i);
      const size_t bucket = __builtin_expect(ns < short_buckets_.size(), 1)
                                ? short_buckets[ns]
                                : BucketOf(ns);
      sums[i].total += ns;
      if (__builtin_expect(ns < sums[i].min, 0)) sums[i].min = ns;
      if (__builtin_expect(ns > sums[i].max, 0)) sums[i].max = ns;
      if (__builtin_expect(
              bucket < kBuckets && counters[bucket * size + i] != UINT8_MAX,
              1)) {
        ++counters[bucket * size + i];
      } else {
        AddRare(first + i, ns);
      }
    }
  }

  // The series so far, or null if it has no samples.
  std::unique_ptr<report::SeriesT> Read(size_t series) const;

  // Moves one of `other`'s series, or all of them, to this table. If that
  // throws std::bad_alloc, each sample is in one of the two, and a second call
  // finishes it.
  void TakeFrom(SeriesTable& other, size_t other_series, size_t series);
  void TakeFrom(SeriesTable& other);
  // Keeps the memory.
  void Clear();

  // The bucket of each short duration, which saves the arithmetic where its
  // cost matters most. The first call makes the table.
  using ShortBuckets = std::array<uint16_t, 1024>;
  static const ShortBuckets& GetShortBuckets();

 private:
  static constexpr int kFirstBucket = -27 * report::kBucketsPerOctave;
  static constexpr uint32_t kBuckets = 27 * report::kBucketsPerOctave;
  static constexpr uint32_t kNoBlock = UINT32_MAX;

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
  struct Block {
    // The series' next block, or kNoBlock.
    uint32_t next;
    int16_t first_bucket;
    // Each count stands for 2^shift samples.
    uint16_t shift;
    std::array<uint16_t, report::kBucketsPerOctave> counts;
  };
  struct Free {
    void operator()(uint8_t* counters) const { std::free(counters); }
  };

  // At least kBuckets if no counter covers it.
  static uint32_t BucketOf(uint64_t ns) {
    return report::BucketIndex(ns) - kFirstBucket;
  }
  void AddRare(size_t series, uint64_t ns);
  // Adds `count` times 2^shift samples, or throws std::bad_alloc and adds none.
  void AddToBlock(size_t series, int bucket, uint16_t shift,
                  uint16_t count = 1);
  uint8_t& CounterOf(size_t series, int bucket) const {
    return counters_.get()[(bucket - kFirstBucket) * size_ + series];
  }
  template <typename Function>
  void ForEachUsedCounter(size_t series, Function visit) const;

  const ShortBuckets& short_buckets_ = GetShortBuckets();
  size_t size_;
  std::vector<Steady> steady_;
  std::unique_ptr<uint8_t, Free> counters_;
  std::vector<Unsteady> unsteady_;
  // By series: an index into `blocks_`, or kNoBlock.
  std::vector<uint32_t> first_blocks_;
  std::vector<Block> blocks_;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_SERIES_TABLE_H_
