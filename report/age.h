// The steps in which a plan's `ages` count an interpreter's earlier inferences:
// 0, 1, 2, 3, 4, 6, 8, 12, 16 and so on.

#ifndef OPSCOPE_REPORT_AGE_H_
#define OPSCOPE_REPORT_AGE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "opscope/report/series.h"

namespace opscope::report {

// The last takes all that are older.
inline constexpr uint32_t kAgeSteps = 40;

inline uint32_t AgeStepOf(uint32_t earlier) {
  if (earlier < 4) return earlier;
  const uint32_t octave = 31 - __builtin_clz(earlier);
  return std::min(2 * octave + (earlier >> (octave - 1) & 1), kAgeSteps - 1);
}

// `step` is at most kAgeSteps.
inline uint32_t StartOfAgeStep(size_t step) {
  return step < 4 ? step : (2 + step % 2) << (step / 2 - 1);
}

inline Age AgeOfOne(uint64_t ns) {
  return {1,
          static_cast<uint64_t>(BucketIndex(std::max<uint64_t>(ns, 1)) -
                                BucketIndex(1)),
          ns};
}

inline Age operator+(const Age& a, const Age& b) {
  if (a.count() == 0 || b.count() == 0) return a.count() == 0 ? b : a;
  return {a.count() + b.count(), a.bucket_sum() + b.bucket_sum(),
          std::min(a.min_ns(), b.min_ns())};
}

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_AGE_H_
