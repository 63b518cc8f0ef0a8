#include "opscope/analysis/diff/blame.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/model/typical.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"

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
      : matching_(matching),
        baseline_(baseline),
        candidate_(candidate),
        roots_(matching.pairs.size()) {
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
      const size_t first_part = parts_.size();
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
      GroupUnattributed(summary, pair_of, first_part);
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
      if (pair.baseline != nullptr && pair.candidate != nullptr &&
          LaneOf(baseline_, *pair.baseline) !=
              LaneOf(candidate_, *pair.candidate))
        ++change.moved_nodes;
      if (pair.changed || pair.baseline == nullptr ||
          pair.candidate == nullptr) {
        change.status = Status::kChanged;
      }
    }
    for (OperatorChange& change : changes_) {
      CountNoKernelAsNoTime(baseline_, change.baseline);
      CountNoKernelAsNoTime(candidate_, change.candidate);
      change.status = StatusOf(change);
    }
    if (unattributed_) {
      const auto group =
          changes_.begin() +
          static_cast<ptrdiff_t>(by_root_.at(RootOf(*unattributed_)));
      NameUnattributed(*group);
      if (group->baseline.ns == 0 && group->candidate.ns == 0)
        changes_.erase(group);
    }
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

  // Kernels without a node belong to some of their partition's nodes that have
  // none. So those nodes are compared as one, with all such kernels.
  void GroupUnattributed(
      const ModelSummary& summary,
      const std::unordered_map<const NodeSummary*, size_t>& pair_of,
      size_t first_part) {
    const auto first = parts_.begin() + static_cast<ptrdiff_t>(first_part);
    std::set<const NodeSummary*> timed;
    std::map<const PartitionSummary*, std::vector<Part*>> loose;
    for (auto part = first; part != parts_.end(); ++part) {
      timed.insert(part->cost.nodes.begin(), part->cost.nodes.end());
      if (part->cost.kind == Cost::Kind::kKernel && !part->pair)
        loose[part->cost.partition].push_back(&*part);
    }
    for (const auto& [partition, kernels] : loose) {
      const NodeSummary* member = nullptr;
      for (const int32_t index : partition->partition.nodes) {
        const NodeSummary* node = summary.FindNode(partition->subgraph, index);
        if (timed.count(node) > 0) continue;
        member = node;
        if (!unattributed_) unattributed_ = pair_of.at(node);
        roots_[RootOf(pair_of.at(node))] = RootOf(*unattributed_);
      }
      for (Part* kernel : kernels) {
        if (member == nullptr) break;
        kernel->pair = unattributed_;
        kernel->cost.nodes = {member};
      }
    }
  }

  static void NameUnattributed(OperatorChange& group) {
    group.is_group = true;
    group.title =
        group.moved_nodes > 0
            ? fmt::format("({} that moved, and kernels without a node)",
                          FormatCount(group.moved_nodes, "node"))
            : "(kernels without a node)";
  }

  // A delegate that lists its kernels has dropped such a node, or fused it.
  static void CountNoKernelAsNoTime(const ModelSummary& summary,
                                    OperatorChange::Side& side) {
    if (side.ns || side.nodes.empty() || !side.nodes[0]->partition) return;
    const PartitionSummary& partition =
        summary.partitions[*side.nodes[0]->partition];
    if (partition.partition.kernels.empty() || partition.time == nullptr)
      return;
    side.ns = 0;
    side.lane = LaneOf(partition);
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
    change.is_group = change.is_group || cost.kind == Cost::Kind::kPartition;
    if (part.pair) side.nodes = {cost.nodes[0]};
    const bool names_all = !part.is_baseline || !change.candidate.ns;
    if (cost.kind == Cost::Kind::kPartition ||
        (names_all && change.title.rfind('(', 0) != 0)) {
      change.title = part.pair && cost.kind != Cost::Kind::kPartition
                         ? cost.nodes[0]->title()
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
    if (change.moved_nodes > 0) return Status::kMoved;
    if (change.status == Status::kChanged) return Status::kChanged;
    if (from.lane != to.lane) return Status::kMoved;
    const bool same_calls = from.nodes.empty() || from.calls == 0 ||
                            to.calls == 0 ||
                            std::abs(to.calls - from.calls) <= 0.1 * from.calls;
    return same_calls ? Status::kSame : Status::kChanged;
  }

  const Matching& matching_;
  const ModelSummary& baseline_;
  const ModelSummary& candidate_;
  // A pair in the group of nodes whose kernels are not known, if there is one.
  std::optional<size_t> unattributed_;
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

// `direction` is the sign of the change.
std::vector<Modules::Total> RollUp(const std::vector<OperatorChange>& changes,
                                   double direction) {
  std::vector<Cost> parts;
  for (const OperatorChange& change : changes) {
    if (change.is_group || change.node() == nullptr) continue;
    Cost& part = parts.emplace_back();
    part.ns = direction * change.excess_ns;
    part.nodes = {change.node()};
  }
  std::vector<Modules::Total> modules = Modules(parts).Outline(0);
  for (Modules::Total& module : modules) module.ns *= direction;
  return modules;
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
                  const Matching& matching, bool same_settings,
                  size_t comparisons) {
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
    Breakdown& parts = blame.breakdown;
    // Time without a node is a delegate's own, and comes and goes with it.
    const bool is_placement =
        change.status == Status::kMoved || change.node() == nullptr;
    (change.status == Status::kSame ? parts.layers_ns
     : is_placement                 ? parts.placement_ns
                                    : parts.graph_ns) += change.excess_ns;
    if (!machine) continue;
    const double error = WideningFor(comparisons) *
                         std::hypot(machine->scatter, change.baseline.error,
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
  blame.modules = RollUp(blame.operators, direction);
  return blame;
}

}  // namespace opscope::analysis
