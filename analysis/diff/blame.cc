#include "opscope/analysis/diff/blame.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/model/typical.h"
#include "opscope/analysis/render/describe.h"

namespace opscope::analysis {
namespace {

using Status = OperatorChange::Status;

// Shorter operators say more about rounding and caches than about the machine.
constexpr double kMinControlNs = 4000;
// The scatter of unchanged operators around the machine's ratio is at least
// this. A change of speed hits some kinds harder than others, so it grows with
// the ratio; with few operators it cannot be measured.
constexpr double kLeastScatter = 0.03;
constexpr double kScatterPerRatio = 0.2;
constexpr double kScatterOfFew = 0.1;
constexpr size_t kEnoughControls = 3;
// In standard errors: the suspects' bounds, and what makes one of many
// unchanged operators a suspect.
constexpr double kBoundErrors = 2;
constexpr double kOutlierErrors = 5;
constexpr double kMinOutlierRatio = 1.3;
// Of the baseline's time, for a suspect to be named before the others.
constexpr double kNotableShare = 0.01;

// Groups node pairs that share a time on either side.
class Grouper {
 public:
  Grouper(const Matching& matching, const ModelSummary& baseline,
          const ModelSummary& candidate)
      : matching_(matching), roots_(matching.pairs.size()) {
    std::iota(roots_.begin(), roots_.end(), 0);
    const Costs from(baseline);
    const Costs to(candidate);
    for (const bool is_baseline : {true, false}) {
      const ModelSummary& summary = is_baseline ? baseline : candidate;
      std::unordered_map<const NodeSummary*, size_t> pair_of;
      for (size_t i = 0; i < roots_.size(); ++i) {
        pair_of[is_baseline ? matching.pairs[i].baseline
                            : matching.pairs[i].candidate] = i;
      }
      for (const Cost& cost : (is_baseline ? from : to).parts()) {
        Part& part = parts_.emplace_back(Part{cost, is_baseline});
        if (cost.kind == Cost::Kind::kPartition) {
          for (const int32_t member : cost.partition->partition.nodes) {
            part.cost.nodes.push_back(
                summary.FindNode(cost.partition->subgraph, member));
          }
        }
        for (const NodeSummary* node : part.cost.nodes) {
          if (!part.pair) part.pair = pair_of[node];
          roots_[RootOf(pair_of[node])] = RootOf(*part.pair);
        }
      }
    }
  }

  std::vector<OperatorChange> Run() && {
    // The candidate's parts come last, so going backwards its titles win.
    for (auto part = parts_.rbegin(); part != parts_.rend(); ++part)
      AddTime(*part);
    for (size_t i = 0; i < roots_.size(); ++i) {
      const NodePair& pair = matching_.pairs[i];
      const auto group = by_root_.find(RootOf(i));
      if (group == by_root_.end()) continue;
      OperatorChange& change = changes_[group->second];
      AddNode(pair.baseline, change.baseline);
      AddNode(pair.candidate, change.candidate);
      change.ambiguous = change.ambiguous || pair.ambiguous;
      if (pair.changed || pair.baseline == nullptr ||
          pair.candidate == nullptr) {
        change.status = Status::kChanged;
      }
    }
    for (OperatorChange& change : changes_) change.status = StatusOf(change);
    return std::move(changes_);
  }

 private:
  struct Part {
    Cost cost;
    bool is_baseline = false;
    std::optional<size_t> pair;
  };

  size_t RootOf(size_t pair) {
    while (roots_[pair] != pair) pair = roots_[pair] = roots_[roots_[pair]];
    return pair;
  }

  void AddTime(const Part& part) {
    const Cost& cost = part.cost;
    const size_t number =
        part.pair
            ? by_root_.emplace(RootOf(*part.pair), changes_.size())
                  .first->second
            : by_title_.emplace(TitleOf(cost), changes_.size()).first->second;
    if (number == changes_.size()) changes_.emplace_back();
    OperatorChange& change = changes_[number];
    OperatorChange::Side& side =
        part.is_baseline ? change.baseline : change.candidate;
    if (const std::optional<Typical> typical = TypicalOf(cost.series))
      side.error = std::max(side.error, typical->error);
    side.ns = side.ns.value_or(0) + cost.ns;
    side.calls += cost.calls;
    // A side's parts come cheapest first, so its costliest one names it.
    side.lane = LaneOf(cost);
    if (part.pair) side.nodes = {cost.nodes[0]};
    const bool names_all = !part.is_baseline || !change.candidate.ns;
    if (cost.kind == Cost::Kind::kPartition ||
        (names_all && change.title.rfind('(', 0) != 0)) {
      change.title = part.pair && cost.kind != Cost::Kind::kPartition
                         ? cost.nodes[0]->node->type
                         : TitleOf(cost);
    }
  }

  static void AddNode(const NodeSummary* node, OperatorChange::Side& side) {
    if (node != nullptr && (side.nodes.empty() || side.nodes[0] != node))
      side.nodes.push_back(node);
  }

  static Status StatusOf(const OperatorChange& change) {
    const OperatorChange::Side& from = change.baseline;
    const OperatorChange::Side& to = change.candidate;
    if (from.nodes.empty() && !from.ns) return Status::kAdded;
    if (to.nodes.empty() && !to.ns) return Status::kRemoved;
    if (change.status == Status::kChanged) return Status::kChanged;
    if (from.lane != to.lane) return Status::kMoved;
    const bool same_calls = from.nodes.empty() ||
                            std::abs(to.calls - from.calls) <= 0.1 * from.calls;
    return same_calls ? Status::kSame : Status::kChanged;
  }

  const Matching& matching_;
  std::vector<size_t> roots_;
  std::vector<Part> parts_;
  std::vector<OperatorChange> changes_;
  std::map<size_t, size_t> by_root_;
  std::map<std::string, size_t> by_title_;
};

bool IsControl(const OperatorChange& change) {
  return change.status == Status::kSame && change.node() != nullptr &&
         change.baseline.ns >= kMinControlNs &&
         change.candidate.ns >= kMinControlNs;
}

double LogRatio(const OperatorChange& change) {
  return std::log(*change.candidate.ns / *change.baseline.ns);
}

struct Machine {
  double log_ratio = 0;
  double scatter = 0;
};

std::optional<Machine> MeasureMachine(
    const std::vector<OperatorChange>& changes) {
  // Square roots keep one heavy operator from outvoting the rest.
  std::vector<std::pair<double, double>> votes;
  for (const OperatorChange& change : changes) {
    if (IsControl(change))
      votes.emplace_back(LogRatio(change), std::sqrt(*change.baseline.ns));
  }
  if (votes.empty()) return std::nullopt;
  const double log_ratio = WeightedMedian(votes);
  for (auto& vote : votes) vote.first = std::abs(vote.first - log_ratio);
  constexpr double kDeviationPerMedian = 1.48;
  return Machine{
      log_ratio,
      std::max({kDeviationPerMedian * WeightedMedian(votes),
                kLeastScatter + kScatterPerRatio * std::abs(log_ratio),
                votes.size() < kEnoughControls ? kScatterOfFew : 0})};
}

}  // namespace

const NodeSummary* OperatorChange::node() const {
  if (!candidate.nodes.empty()) return candidate.nodes[0];
  return baseline.nodes.empty() ? nullptr : baseline.nodes[0];
}

std::optional<double> OperatorChange::change_ns() const {
  if ((!baseline.ns && !baseline.nodes.empty()) ||
      (!candidate.ns && !candidate.nodes.empty())) {
    return std::nullopt;
  }
  return candidate.ns.value_or(0) - baseline.ns.value_or(0);
}

const char* NameOf(OperatorChange::Status status) {
  constexpr const char* kNames[] = {"same", "changed", "moved", "added",
                                    "removed"};
  return kNames[static_cast<size_t>(status)];
}

Blame AssignBlame(const ModelSummary& baseline, const ModelSummary& candidate,
                  const Matching& matching, bool same_settings) {
  Blame blame;
  blame.operators = Grouper(matching, baseline, candidate).Run();
  const std::optional<Machine> machine =
      same_settings ? MeasureMachine(blame.operators) : std::nullopt;
  if (machine) blame.machine_ratio = std::exp(machine->log_ratio);

  double baseline_ns = 1;
  double excess_ns = 0;
  for (const OperatorChange& change : blame.operators)
    baseline_ns += change.baseline.ns.value_or(0);
  for (OperatorChange& change : blame.operators) {
    const double from = change.baseline.ns.value_or(0);
    const double to =
        change.candidate.ns.value_or(0) / blame.machine_ratio.value_or(1);
    change.excess_ns = to - from;
    excess_ns += change.excess_ns;
    if (!machine) continue;
    const double error = std::hypot(machine->scatter, change.baseline.error,
                                    change.candidate.error);
    change.suspect =
        change.status != Status::kSame ||
        (IsControl(change) &&
         std::abs(LogRatio(change) - machine->log_ratio) >
             std::max(kOutlierErrors * error, std::log(kMinOutlierRatio)));
    if (!change.suspect) continue;
    blame.effect += change.excess_ns / baseline_ns;
    blame.bounds.low +=
        (to * std::exp(-kBoundErrors * error) - from) / baseline_ns;
    blame.bounds.high +=
        (to * std::exp(kBoundErrors * error) - from) / baseline_ns;
  }

  const double direction =
      (std::abs(blame.effect) >= kNotableShare ? blame.effect : excess_ns) < 0
          ? -1
          : 1;
  const auto rank = [&](const OperatorChange& change) {
    const double share = direction * change.excess_ns / baseline_ns;
    return std::tuple(change.change_ns().has_value(),
                      change.suspect && share >= kNotableShare, share);
  };
  std::stable_sort(
      blame.operators.begin(), blame.operators.end(),
      [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  return blame;
}

}  // namespace opscope::analysis
