#include "opscope/report/timeline.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace opscope::report {
namespace {

// Among those kept for the same reason, the higher the better.
std::pair<uint64_t, uint64_t> RankOf(const TimelineT& timeline) {
  if (timeline.kept == Kept::Slowest)
    return {timeline.ns, timeline.start_unix_ns};
  return {timeline.kept == Kept::Typical && HasKernels(timeline),
          timeline.start_unix_ns};
}

}  // namespace

bool HasKernels(const TimelineT& timeline) {
  return std::any_of(timeline.spans.begin(), timeline.spans.end(),
                     [](const Span& span) { return span.kernel() != 0; });
}

void MergeTimelines(List<TimelineT>& from, List<TimelineT>& into) {
  for (auto& timeline : from) {
    const Kept kept = timeline->kept;
    const size_t room = kept == Kept::Slowest  ? kSlowestTimelines
                        : kept == Kept::Failed ? kFailedTimelines
                                               : 1;
    size_t rivals = 0;
    std::unique_ptr<TimelineT>* worst = nullptr;
    for (auto& rival : into) {
      if (rival->kept != kept) continue;
      ++rivals;
      if (worst == nullptr || RankOf(*rival) < RankOf(**worst)) worst = &rival;
    }
    if (rivals < room) {
      into.push_back(std::move(timeline));
    } else if (RankOf(**worst) < RankOf(*timeline)) {
      *worst = std::move(timeline);
    }
  }
  from.clear();
}

}  // namespace opscope::report
