#include "opscope/analysis/model/resizing.h"

#include "opscope/report/series.h"

namespace opscope::analysis {

bool IsResizedOften(const ModelSummary& summary) {
  constexpr uint64_t kEnoughInferences = 20;
  return summary.inferences >= kEnoughInferences &&
         2 * summary.resized >= summary.inferences;
}

std::optional<double> ResizingNsOf(const ModelSummary& summary) {
  for (const auto& event : summary.model->events) {
    // An app that marks only the first allocation tells nothing of the others.
    if (event->kind == report::EventKind::Phase &&
        event->name == "allocation" && 2 * event->timed > summary.resized)
      return Ratio(event->total_ns, event->timed);
  }
  return report::Percentile(summary.around_call.get(), 0.5);
}

}  // namespace opscope::analysis
