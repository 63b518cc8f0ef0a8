#include "opscope/analysis/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "opscope/analysis/model/typical.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"
#include "opscope/runtime/names.h"

namespace opscope::analysis {
namespace {

// Shared machines were seen to change a run's time by up to 80%. Less is asked
// of a change that has a possible cause, and no unchanged operators beside it.
constexpr double kNoiseWithoutCause = 1;
constexpr double kNoiseWithCause = 0.25;
constexpr double kSamplingErrors = 3;
constexpr size_t kMinRuns = 3;
// A machine's moods last seconds; runs this far apart do not share one.
constexpr uint64_t kLongSpanNs = 600'000'000'000;
// Of the runs, for a delegate to count as lost.
constexpr double kLostShare = 0.2;
constexpr double kMinFailureRise = 0.01;

using Runs = std::vector<const Run*>;

std::string Percent(double share) {
  return fmt::format("{:+.1f}%", share * 100);
}

void Conclude(ModelDiff& diff, Verdict verdict, std::string reason) {
  diff.verdict = std::max(diff.verdict, verdict);
  diff.reasons.push_back(std::move(reason));
}

// By delegate, among the runs whose placement is known.
std::optional<std::map<std::string, double>> SharesOf(const Runs& runs) {
  const auto placed = std::count_if(
      runs.begin(), runs.end(), [](const Run* run) { return run->is_placed; });
  if (placed == 0) return std::nullopt;
  std::map<std::string, double> shares;
  for (const Run* run : runs) {
    for (const std::string& delegate : run->delegates)
      shares[delegate] += 1 / static_cast<double>(placed);
  }
  return shares;
}

void JudgeDelegates(ModelDiff& diff) {
  auto from = SharesOf(diff.baseline_runs);
  auto to = SharesOf(diff.candidate_runs);
  if (!from || !to) return;
  const auto is_lost = [](double before, double after) {
    return before - after >= kLostShare - 1e-9;
  };
  // Where another accelerator took over, time decides.
  for (const auto& [delegate, share] : *to) {
    if (delegate != runtime::kXnnpackDelegate &&
        is_lost(share, (*from)[delegate]))
      return;
  }
  for (const auto& [delegate, share] : *from) {
    const double left = (*to)[delegate];
    if (!is_lost(share, left)) continue;
    Conclude(
        diff, Verdict::kRegression,
        left == 0
            ? fmt::format("The candidate lost {}: no node runs on it.",
                          ShortDelegateName(delegate))
            : fmt::format(
                  "The candidate lost {}: {} of its runs use it, against {}.",
                  ShortDelegateName(delegate), FormatShare(left),
                  FormatShare(share)));
  }
}

void JudgeFailures(ModelDiff& diff) {
  const ModelSummary& from = *diff.models.baseline;
  const ModelSummary& to = *diff.models.candidate;
  if (from.inferences == 0 || to.inferences == 0) return;
  const auto rate = [](const ModelSummary& summary) {
    return static_cast<double>(summary.failed - summary.cancelled) /
           static_cast<double>(summary.inferences);
  };
  const double error = std::sqrt(rate(from) * (1 - rate(from)) *
                                 (1 / static_cast<double>(from.inferences) +
                                  1 / static_cast<double>(to.inferences)));
  if (rate(to) - rate(from) <
      std::max(kMinFailureRise, kSamplingErrors * error))
    return;
  Conclude(diff, Verdict::kRegression,
           fmt::format("{} of the candidate's inferences failed, against {}.",
                       FormatShare(rate(to)), FormatShare(rate(from))));
}

void JudgeArena(ModelDiff& diff, double max_growth) {
  const std::optional<uint64_t>& from = diff.models.baseline->arena_bytes;
  const std::optional<uint64_t>& to = diff.models.candidate->arena_bytes;
  if (!from || !to ||
      static_cast<double>(*to) <= static_cast<double>(*from) * (1 + max_growth))
    return;
  Conclude(diff, Verdict::kRegression,
           fmt::format("The arena grew from {} to {}.", FormatBytes(from),
                       FormatBytes(to)));
}

std::vector<double> LogLatencies(const Runs& runs) {
  std::vector<double> logs;
  for (const Run* run : runs) {
    const std::optional<Typical> typical = TypicalOf(run->latency.get());
    if (typical && typical->ns > 0) logs.push_back(std::log(typical->ns));
  }
  return logs;
}

// Runs that follow each other share the machine's mood. They are independent
// samples if the sides took turns, or if each side spans a long time.
bool AreIndependent(const Runs& baseline, const Runs& candidate) {
  std::vector<std::pair<uint64_t, bool>> starts;
  bool long_spans = true;
  for (const Runs* side : {&baseline, &candidate}) {
    const size_t first = starts.size();
    for (const Run* run : *side)
      starts.emplace_back(run->start_unix_ns, side == &baseline);
    const auto [earliest, latest] = std::minmax_element(
        starts.begin() + static_cast<ptrdiff_t>(first), starts.end());
    long_spans = long_spans && latest->first - earliest->first >= kLongSpanNs;
  }
  std::sort(starts.begin(), starts.end());
  size_t turns = 0;
  for (size_t i = 1; i < starts.size(); ++i)
    turns += starts[i].second != starts[i - 1].second ? 1 : 0;
  return long_spans || turns >= std::min(baseline.size(), candidate.size());
}

// The verdict, if `bounds` exclude 0 and `effect` is large enough.
std::optional<Verdict> Decide(double effect, Interval bounds,
                              const DiffOptions& options) {
  if (bounds.low > 0 && effect >= options.min_effect)
    return Verdict::kRegression;
  if (bounds.high < 0 && effect <= -options.min_effect)
    return Verdict::kImprovement;
  return std::nullopt;
}

bool JudgeByRuns(ModelDiff& diff, const DiffOptions& options) {
  const std::vector<double> from = LogLatencies(diff.baseline_runs);
  const std::vector<double> to = LogLatencies(diff.candidate_runs);
  if (std::min(from.size(), to.size()) < kMinRuns ||
      !AreIndependent(diff.baseline_runs, diff.candidate_runs)) {
    return false;
  }
  const Interval logs = DifferenceOfMeans(from, to);
  const double effect = std::expm1((logs.low + logs.high) / 2);
  const std::optional<Verdict> verdict = Decide(effect, logs, options);
  if (!verdict) return false;
  Conclude(diff, *verdict,
           fmt::format("Across {} and {} runs, latency changed by {} (99% "
                       "interval: {} to {}).",
                       from.size(), to.size(), Percent(effect),
                       Percent(std::expm1(logs.low)),
                       Percent(std::expm1(logs.high))));
  return true;
}

bool JudgeByOperators(ModelDiff& diff, const DiffOptions& options) {
  const Blame& blame = diff.blame;
  const std::optional<Verdict> verdict =
      Decide(blame.effect, blame.bounds, options);
  if (!verdict) return false;
  Conclude(diff, *verdict,
           fmt::format("Measured against the unchanged operators, the others "
                       "change the time by {} "
                       "(bounds: {} to {}).",
                       Percent(blame.effect), Percent(blame.bounds.low),
                       Percent(blame.bounds.high)));
  return true;
}

void JudgeLatency(ModelDiff& diff, const DiffOptions& options) {
  const std::optional<Typical> from =
      TypicalOf(diff.models.baseline->latency.get());
  const std::optional<Typical> to =
      TypicalOf(diff.models.candidate->latency.get());
  if (!from || !to || from->ns <= 0 || to->ns <= 0) {
    return Conclude(diff, Verdict::kUnknown,
                    fmt::format("The {} has no timed inference after warm-up.",
                                from ? "candidate" : "baseline"));
  }
  diff.latency_ratio = to->ns / from->ns;
  const double effect = *diff.latency_ratio - 1;
  const std::string measured = fmt::format(
      "Typical latency went from {} to {} ({})", FormatDuration(from->ns),
      FormatDuration(to->ns), Percent(effect));
  if (JudgeByRuns(diff, options)) {
    return diff.reasons.push_back(measured + ".");
  }
  const bool has_cause = !diff.blame.machine_ratio && !diff.changes.empty();
  const double noise =
      options.noise.value_or(has_cause ? kNoiseWithCause : kNoiseWithoutCause);
  const double margin =
      std::log1p(noise) + kSamplingErrors * std::hypot(from->error, to->error);
  const double log_ratio = std::log(*diff.latency_ratio);
  if (const auto verdict =
          Decide(effect, {log_ratio - margin, log_ratio + margin}, options)) {
    return Conclude(diff, *verdict,
                    measured + ", more than a machine's noise explains.");
  }
  if (JudgeByOperators(diff, options))
    return diff.reasons.push_back(measured + ".");
  if (std::abs(effect) < options.min_effect) {
    return Conclude(diff, Verdict::kUnchanged,
                    fmt::format("{}, less than the minimum effect of {}.",
                                measured, FormatShare(options.min_effect)));
  }
  Conclude(diff, Verdict::kInconclusive,
           measured +
               ", which a machine's noise can explain. To tell, compare "
               "folders of three or more "
               "runs, taken in turns; or on a quiet machine lower --noise.");
}

}  // namespace

const char* NameOf(Verdict verdict) {
  constexpr const char* kNames[] = {"unknown", "unchanged", "inconclusive",
                                    "improvement", "regression"};
  return kNames[static_cast<size_t>(verdict)];
}

ModelDiff::ModelDiff(const RunSet& baseline, const RunSet& candidate,
                     const ModelPair& models, const DiffOptions& options)
    : models(models),
      baseline_runs(baseline.RunsOf(*models.baseline->model)),
      candidate_runs(candidate.RunsOf(*models.candidate->model)),
      matching(MatchNodes(*models.baseline, *models.candidate)),
      changes(
          ListChanges(baseline.merged(), candidate.merged(), models, matching)),
      blame(AssignBlame(*models.baseline, *models.candidate, matching,
                        KeepsSettings(changes))) {
  JudgeDelegates(*this);
  JudgeFailures(*this);
  if (options.max_arena_growth) JudgeArena(*this, *options.max_arena_growth);
  JudgeLatency(*this, options);
}

}  // namespace opscope::analysis
