#include "opscope/analysis/diff/workload_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "opscope/analysis/model/workload_figures.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

// Shared machines were seen to change a run's time by up to 80%. Less is asked
// of a change that has a possible cause, and no unchanged operators beside it.
constexpr double kNoiseWithoutCause = 1;
constexpr double kNoiseWithCause = 0.25;
// A workload that streams its weights was seen to vary 2.9 times between
// processes, with what others left it of the shared cache.
constexpr double kStreamingNoiseFactor = 2.5;
constexpr double kSamplingErrors = 3;
constexpr size_t kMinRuns = 3;
// A machine's moods last seconds; runs this far apart do not share one.
constexpr uint64_t kLongSpanNs = 600'000'000'000;
// The inputs of one size may differ by this much.
constexpr double kNoiseInASize = 0.5;
// Of the change, for something to be called most to blame.
constexpr double kLeastBlame = 0.1;

using Runs = std::vector<const Run*>;

std::string Percent(double share) {
  return fmt::format("{:+.1f}%", share * 100);
}

std::string SignedDuration(double ns) {
  return (ns > 0 ? "+" : "") + FormatDuration(ns);
}

// The runs of one side that have the workload.
struct Samples {
  Samples(const RunSet& side, const ModelSummary& workload) {
    const WorkloadKey key = WorkloadKeyOf(*workload.plans[0]);
    for (const Run* run : side.RunsOf(*workload.model)) {
      const auto latency = run->latencies.find(key);
      const std::optional<Typical> typical = TypicalOf(
          latency != run->latencies.end() ? latency->second.get() : nullptr);
      if (!typical || typical->ns <= 0) continue;
      runs.push_back(run);
      log_latencies.push_back(std::log(typical->ns));
    }
  }

  Runs runs;
  std::vector<double> log_latencies;
};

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

// The bytes of the tensors that never leave a partition, as the model declares
// them.
uint64_t BytesInsidePartitions(const ModelSummary& summary) {
  uint64_t bytes = 0;
  for (const PartitionSummary& partition : summary.partitions) {
    if (!partition.active) continue;
    const report::SubgraphT& graph =
        *summary.model->subgraphs[partition.subgraph];
    const std::set<int32_t> outputs(partition.partition.outputs.begin(),
                                    partition.partition.outputs.end());
    for (const int32_t node : partition.partition.nodes) {
      const report::NodeT& member = *graph.nodes[node];
      const bool unpacks = !member.inputs.empty() && member.inputs[0] >= 0 &&
                           graph.tensors[member.inputs[0]]->constant;
      for (const int32_t tensor : member.outputs) {
        if (tensor >= 0 && !unpacks && outputs.count(tensor) == 0)
          bytes += graph.tensors[tensor]->bytes;
      }
    }
  }
  return bytes;
}

// It uses each weight about once, as a language model's decode does, and they
// do not fit a core's own cache.
bool StreamsWeights(const ModelSummary& workload) {
  constexpr double kOwnCacheBytes = 2 << 20;
  constexpr double kMostMacsPerByte = 2;
  const WorkloadFigures figures(workload);
  double macs = 0;
  double bytes = 0;
  for (const Effort& effort : figures.efforts) {
    macs += effort.macs.value_or(0);
    bytes += effort.macs ? effort.weight_bytes.value_or(0) : 0;
  }
  return bytes > kOwnCacheBytes && macs <= kMostMacsPerByte * bytes;
}

class Judge {
 public:
  Judge(const DiffContext& context, WorkloadDiff& diff)
      : context_(context), options_(context.options), diff_(diff) {}

  void JudgeArena(double max_growth) {
    const auto grew = [&](uint64_t from, uint64_t to) {
      return static_cast<double>(to) >
             static_cast<double>(from) * (1 + max_growth);
    };
    const std::optional<uint64_t>& from = diff_.baseline.arena_bytes;
    const std::optional<uint64_t>& to = diff_.candidate.arena_bytes;
    if (from && to && grew(*from, *to))
      return diff_.Conclude(Verdict::kRegression,
                            fmt::format("The arena grew from {} to {}.",
                                        FormatBytes(from), FormatBytes(to)));
    const uint64_t hidden_from = BytesInsidePartitions(diff_.baseline);
    const uint64_t hidden_to = BytesInsidePartitions(diff_.candidate);
    if (hidden_to == 0) return;
    diff_.reasons.push_back(fmt::format(
        "--max-arena-growth cannot see a delegate's private memory, which "
        "holds the tensors inside its partitions.{} To judge them, compare "
        "runs with --delegate none.",
        grew(hidden_from, hidden_to)
            ? fmt::format(" Together they grew from {} to {}.",
                          FormatBytes(hidden_from), FormatBytes(hidden_to))
            : ""));
  }

  void JudgeLatency(bool has_operators) {
    const std::optional<double> ratio = diff_.ratio();
    if (!ratio) {
      return diff_.Conclude(
          Verdict::kUnknown,
          fmt::format("The {} has no timed inference after warm-up.",
                      diff_.baseline_typical ? "candidate" : "baseline"));
    }
    const double effect = *ratio - 1;
    measured_ = fmt::format("Typical latency went from {} to {} ({})",
                            FormatDuration(diff_.baseline_typical->ns),
                            FormatDuration(diff_.candidate_typical->ns),
                            Percent(effect));
    const bool has_cause =
        has_operators && !diff_.blame.machine_ratio && !diff_.changes.empty();
    const double usual_noise =
        (has_cause ? kNoiseWithCause : kNoiseWithoutCause) *
        (has_operators && StreamsWeights(diff_.candidate)
             ? kStreamingNoiseFactor
             : 1);
    const double noise = std::max(options_.noise.value_or(usual_noise),
                                  has_operators ? 0 : kNoiseInASize);
    if ((has_operators && ByRuns()) || ByNoise(*ratio, noise) || ByOperators())
      return;
    if (std::abs(effect) < options_.min_effect) {
      return diff_.Conclude(
          Verdict::kUnchanged,
          fmt::format("{}, less than the minimum effect of {}.", measured_,
                      FormatShare(options_.min_effect)));
    }
    diff_.Conclude(Verdict::kInconclusive,
                   measured_ +
                       ", which a machine's noise can explain. To tell, "
                       "compare folders of three or more runs, taken in turns; "
                       "or on a quiet machine lower --noise.");
  }

 private:
  bool Conclude(std::optional<Verdict> verdict, const std::string& evidence) {
    if (!verdict) return false;
    diff_.Conclude(*verdict, measured_ + evidence);
    if (*verdict == Verdict::kRegression && !diff_.blame.operators.empty())
      diff_.reasons.push_back(Culprit());
    return true;
  }

  bool ByRuns() {
    const Samples from(context_.baseline, diff_.baseline);
    const Samples to(context_.candidate, diff_.candidate);
    if (std::min(from.runs.size(), to.runs.size()) < kMinRuns ||
        !AreIndependent(from.runs, to.runs))
      return false;
    const Interval logs = DifferenceOfMeans(
        from.log_latencies, to.log_latencies, context_.comparisons);
    return Conclude(
        Decide(std::expm1((logs.low + logs.high) / 2), logs, options_),
        fmt::format(". The baseline's {} runs and the candidate's {} differ "
                    "beyond chance.",
                    from.runs.size(), to.runs.size()));
  }

  bool ByNoise(double ratio, double noise) {
    const double error = std::hypot(diff_.baseline_typical->error,
                                    diff_.candidate_typical->error);
    const double margin =
        std::log1p(noise) +
        kSamplingErrors * WideningFor(context_.comparisons) * error;
    return Conclude(
        Decide(ratio - 1, {std::log(ratio) - margin, std::log(ratio) + margin},
               options_),
        ", more than a machine's noise explains.");
  }

  bool ByOperators() {
    const Blame& blame = diff_.blame;
    return Conclude(Decide(blame.effect, blame.bounds, options_),
                    fmt::format(". Measured against the unchanged operators, "
                                "the others are {} beyond chance.",
                                blame.effect > 0 ? "slower" : "faster"));
  }

  std::string Culprit() const {
    const Blame& blame = diff_.blame;
    const double whole_ns =
        std::max(diff_.change_ns().value_or(0), blame.breakdown.explained_ns());
    const auto explains = [&](double ns) {
      return ns > 0 && ns >= kLeastBlame * whole_ns;
    };
    const OperatorChange& first = blame.operators[0];
    const double moved_ns = blame.breakdown.placement_ns;
    size_t moved_nodes = 0;
    for (const OperatorChange& each : blame.operators)
      moved_nodes += each.moved_nodes;
    if (explains(moved_ns) && moved_nodes > 1 &&
        moved_ns >=
            std::max(blame.breakdown.graph_ns, blame.breakdown.layers_ns) &&
        (first.is_group || 2 * first.excess_ns < moved_ns)) {
      return fmt::format(
          "Most to blame: the {} that changed their placement, with {}.",
          FormatCount(moved_nodes, "node"), SignedDuration(moved_ns));
    }
    if (explains(first.excess_ns)) {
      return fmt::format(
          "Most to blame: {}, from {} to {}.",
          first.node() != nullptr && !first.is_group
              ? DescribeNode(*first.node())
              : first.title,
          first.baseline.ns ? FormatDuration(first.baseline.ns) : "nothing",
          first.candidate.ns ? FormatDuration(first.candidate.ns) : "nothing");
    }
    // The innermost module that holds half of it.
    for (auto module = blame.modules.rbegin(); module != blame.modules.rend();
         ++module) {
      if (module->ns > 0 && 2 * module->ns >= whole_ns)
        return fmt::format("Most to blame: the module {}, with {}.",
                           module->path, SignedDuration(module->ns));
    }
    return "No single operator explains a tenth of the change.";
  }

  const DiffContext& context_;
  const DiffOptions& options_;
  WorkloadDiff& diff_;
  std::string measured_;
};

std::string Joined(const std::string& signature, const std::string& shapes) {
  return signature.empty() || shapes.empty() ? signature + shapes
                                             : signature + ", " + shapes;
}

std::string NameOfSignature(const SignaturePair& pair) {
  return pair.candidate[0].signature.empty() ? pair.baseline[0].signature
                                             : pair.candidate[0].signature;
}

ModelSummary SummaryOfSize(const report::ModelT& model,
                           const report::SeriesT& latency) {
  ModelSummary summary;
  summary.model = &model;
  summary.placements.resize(model.subgraphs.size());
  summary.inferences = latency.count;
  report::Ensure(summary.latency) = latency;
  return summary;
}

}  // namespace

WorkloadDiff::WorkloadDiff(const DiffContext& context,
                           const SignaturePair& signature,
                           const WorkloadPair& pair)
    : label(Joined(signature.label,
                   signature.baseline.size() + signature.candidate.size() > 2
                       ? DescribeInputShapes(*pair.candidate.plans[0])
                       : "")),
      signature(NameOfSignature(signature)),
      baseline(Summarize(*context.models.baseline->model, pair.baseline.plans)),
      candidate(
          Summarize(*context.models.candidate->model, pair.candidate.plans)),
      baseline_typical(TypicalOf(baseline.latency.get())),
      candidate_typical(TypicalOf(candidate.latency.get())) {
  const Matching matching = MatchNodes(baseline, candidate);
  changes = ListChanges(context.baseline.merged(), context.candidate.merged(),
                        sides(), matching);
  blame = AssignBlame(baseline, candidate, matching, KeepsSettings(changes),
                      context.comparisons);
  Judge judge(context, *this);
  if (context.options.max_arena_growth)
    judge.JudgeArena(*context.options.max_arena_growth);
  judge.JudgeLatency(/*has_operators=*/true);
}

WorkloadDiff::WorkloadDiff(const DiffContext& context,
                           const SignaturePair& signature, const SizePair& pair)
    : label(Joined(signature.label,
                   fmt::format("inputs of up to {} elements",
                               fmt::join(pair.max_elements, " and ")))),
      signature(NameOfSignature(signature)),
      baseline(SummaryOfSize(*context.models.baseline->model, *pair.baseline)),
      candidate(
          SummaryOfSize(*context.models.candidate->model, *pair.candidate)),
      baseline_typical(TypicalOf(baseline.latency.get())),
      candidate_typical(TypicalOf(candidate.latency.get())) {
  Judge(context, *this).JudgeLatency(/*has_operators=*/false);
}

std::optional<double> WorkloadDiff::change_ns() const {
  if (!baseline_typical || !candidate_typical) return std::nullopt;
  return candidate_typical->ns - baseline_typical->ns;
}

std::optional<double> WorkloadDiff::ratio() const {
  if (!change_ns() || baseline_typical->ns <= 0 || candidate_typical->ns <= 0)
    return std::nullopt;
  return candidate_typical->ns / baseline_typical->ns;
}

}  // namespace opscope::analysis
