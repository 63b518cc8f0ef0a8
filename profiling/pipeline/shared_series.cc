#include "opscope/profiling/pipeline/shared_series.h"

#include <utility>

namespace opscope::profiling {

void SharedSeries::Read(bool reset, std::unique_ptr<report::SeriesT>& into,
                        std::unique_ptr<report::SeriesT>* also_into) {
  // Room first, so that a failed allocation takes nothing.
  const auto with_room = [](const report::SeriesT* start) {
    auto copy = std::make_unique<report::SeriesT>();
    copy->buckets.reserve(kBuckets);
    copy->bucket_counts.reserve(kBuckets);
    report::MergeSeries(start, copy);
    return copy;
  };
  auto sum = with_room(into.get());
  auto other_sum = also_into != nullptr ? with_room(also_into->get()) : nullptr;
  report::SeriesT series = std::move(*with_room(nullptr));
  series.count = series.zero_count = Take(counts_[0], reset);
  for (uint32_t i = 1; i < kBuckets; ++i) {
    if (counts_[i].load(std::memory_order_relaxed) == 0) continue;
    series.buckets.push_back(
        static_cast<int16_t>(kFirstBucket + static_cast<int>(i)));
    series.count += series.bucket_counts.emplace_back(Take(counts_[i], reset));
  }
  if (series.count == 0) return;
  series.steady_count = series.count;
  series.steady_total = series.total = Take(total_, reset);
  series.max = Take(max_, reset);
  series.min = ~Take(inverted_min_, reset);
  if (series.min > series.max)
    series.min = series.max = series.total / series.count;
  report::MergeSeries(&series, sum);
  into = std::move(sum);
  if (also_into == nullptr) return;
  report::MergeSeries(&series, other_sum);
  *also_into = std::move(other_sum);
}

}  // namespace opscope::profiling
