#include "opscope/profiling/series_table.h"

#include <algorithm>
#include <new>
#include <utility>

namespace opscope::profiling {

SeriesTable::SeriesTable(size_t size)
    : size_(size),
      steady_(size),
      // calloc, since it leaves fresh pages untouched.
      counters_(static_cast<uint8_t*>(
          std::calloc(std::max<size_t>(size, 1), kBuckets))),
      unsteady_(size),
      first_blocks_(size, kNoBlock) {
  if (counters_ == nullptr) throw std::bad_alloc();
  blocks_.reserve(3 * size + 4);
}

const SeriesTable::ShortBuckets& SeriesTable::GetShortBuckets() {
  static const ShortBuckets buckets = [] {
    ShortBuckets result = {};
    for (size_t ns = 0; ns < result.size(); ++ns) {
      result[ns] = std::min(BucketOf(ns), kBuckets);
    }
    return result;
  }();
  return buckets;
}

void SeriesTable::AddRare(size_t series, uint64_t ns) {
  if (ns == 0) {
    ++steady_[series].zeros;
    return;
  }
  const uint32_t counter = BucketOf(ns);
  if (counter >= kBuckets)
    return AddToBlock(series, report::BucketIndex(ns), /*shift=*/0);
  AddToBlock(series, report::BucketIndex(ns), /*shift=*/8);
  counters_.get()[counter * size_ + series] = 0;
}

void SeriesTable::AddToBlock(size_t series, int bucket, uint16_t shift,
                             uint16_t count) {
  const int offset = bucket & (report::kBucketsPerOctave - 1);
  const auto first_bucket = static_cast<int16_t>(bucket - offset);
  uint32_t at = first_blocks_[series];
  while (at != kNoBlock && (blocks_[at].first_bucket != first_bucket ||
                            blocks_[at].shift != shift)) {
    at = blocks_[at].next;
  }
  if (at == kNoBlock) {
    blocks_.push_back({first_blocks_[series], first_bucket, shift, {}});
    at = first_blocks_[series] = blocks_.size() - 1;
  }
  if (blocks_[at].counts[offset] > UINT16_MAX - count)
    AddToBlock(series, bucket, shift + 16);
  blocks_[at].counts[offset] += count;
}

template <typename Function>
void SeriesTable::ForEachUsedCounter(size_t series, Function visit) const {
  const Steady& sums = steady_[series];
  if (sums.max == 0) return;
  const int first = std::max(
      report::BucketIndex(std::max<uint64_t>(sums.min, 1)), kFirstBucket);
  const int last = std::min(report::BucketIndex(sums.max),
                            kFirstBucket + static_cast<int>(kBuckets) - 1);
  for (int index = first; index <= last; ++index) {
    uint8_t& counter = CounterOf(series, index);
    if (counter != 0) visit(index, counter);
  }
}

[[gnu::cold]] std::unique_ptr<report::SeriesT> SeriesTable::Read(
    size_t series) const {
  const Steady& sums = steady_[series];
  if (sums.min > sums.max && unsteady_[series].count == 0) return nullptr;
  auto result = std::make_unique<report::SeriesT>();
  result->steady_count = result->zero_count = sums.zeros;
  const auto add = [&](int index, uint64_t count) {
    report::AddToBucket(index, count, *result);
    result->steady_count += count;
  };
  ForEachUsedCounter(series, add);
  for (uint32_t at = first_blocks_[series]; at != kNoBlock;
       at = blocks_[at].next) {
    const Block& block = blocks_[at];
    for (int i = 0; i < report::kBucketsPerOctave; ++i) {
      if (block.counts[i] != 0)
        add(block.first_bucket + i, uint64_t{block.counts[i]} << block.shift);
    }
  }
  result->steady_total = sums.total;
  result->min = std::min(sums.min, sums.max);
  result->max = sums.max;
  result->count = result->steady_count + unsteady_[series].count;
  result->total = sums.total + unsteady_[series].total;
  return result;
}

void SeriesTable::TakeFrom(SeriesTable& other, size_t other_series,
                           size_t series) {
  Steady& theirs = other.steady_[other_series];
  Steady& sums = steady_[series];
  // These come first, since they bound the counters that are in use.
  sums.min = std::min(sums.min, theirs.min);
  sums.max = std::max(sums.max, theirs.max);
  other.ForEachUsedCounter(other_series, [&](int bucket, uint8_t& counter) {
    uint8_t& own = CounterOf(series, bucket);
    if (own > UINT8_MAX - counter) AddToBlock(series, bucket, /*shift=*/8);
    own += std::exchange(counter, 0);
  });
  for (uint32_t at = other.first_blocks_[other_series]; at != kNoBlock;
       at = other.blocks_[at].next) {
    Block& block = other.blocks_[at];
    for (int i = 0; i < report::kBucketsPerOctave; ++i) {
      if (block.counts[i] == 0) continue;
      AddToBlock(series, block.first_bucket + i, block.shift, block.counts[i]);
      block.counts[i] = 0;
    }
  }
  sums.total += theirs.total;
  sums.zeros += theirs.zeros;
  theirs = {};
  const Unsteady unsteady = std::exchange(other.unsteady_[other_series], {});
  unsteady_[series].count += unsteady.count;
  unsteady_[series].total += unsteady.total;
}

void SeriesTable::TakeFrom(SeriesTable& other) {
  for (size_t series = 0; series < size_; ++series)
    TakeFrom(other, series, series);
  other.Clear();
}

void SeriesTable::Clear() {
  for (size_t series = 0; series < size_; ++series) {
    ForEachUsedCounter(series, [](int, uint8_t& counter) { counter = 0; });
    steady_[series] = {};
    unsteady_[series] = {};
    first_blocks_[series] = kNoBlock;
  }
  blocks_.clear();
}

}  // namespace opscope::profiling
