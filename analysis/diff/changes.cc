#include "opscope/analysis/diff/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

std::string Join(const std::set<std::string>& texts) {
  return fmt::format("{}", fmt::join(texts, "; "));
}

// What `describe` says of the plans that ran.
template <typename Function>
std::string OfPlans(const ModelSummary& summary, Function describe) {
  std::set<std::string> texts;
  for (const report::PlanT* plan : summary.plans) {
    if (plan->entry_subgraph >= 0) texts.insert(describe(*plan));
  }
  return Join(texts);
}

std::string ThreadsOf(const report::PlanT& plan) {
  std::string text =
      plan.threads < 0 ? "the default" : std::to_string(plan.threads);
  // One is XNNPACK's default, and like a count that a route cannot see.
  if (std::max(plan.xnnpack_threads, 1) != std::max(plan.threads, 1) &&
      plan.xnnpack_threads > 0)
    text += fmt::format(" ({} for XNNPACK)", plan.xnnpack_threads);
  return text;
}

std::string InputsOf(const report::PlanT& plan) {
  std::vector<std::string> shapes;
  shapes.reserve(plan.inputs.size());
  for (const auto& input : plan.inputs)
    shapes.push_back(FormatShape(input->shape));
  return fmt::format("{}", fmt::join(shapes, " "));
}

std::string DevicesOf(const report::ReportT& report) {
  constexpr size_t kMaxNamed = 3;
  if (report.devices.size() > kMaxNamed) return DescribeDevices(report);
  std::set<std::string> texts;
  for (const auto& device : report.devices)
    texts.insert(DescribeDevice(*device));
  return Join(texts);
}

std::string PartitionsOf(const ModelSummary& summary) {
  if (summary.current == nullptr) return "";
  std::map<std::string, size_t> counts;
  for (const PartitionSummary& partition : summary.partitions) {
    if (partition.active) ++counts[LaneOf(partition)];
  }
  std::set<std::string> texts;
  for (const auto& [lane, count] : counts)
    texts.insert(fmt::format("{} on {}", count, lane));
  return texts.empty() ? "none" : Join(texts);
}

// "2 nodes: PAD (node 3), CONV_2D (node 4)"; a long list is cut.
std::string Enumerate(std::vector<const NodeSummary*> nodes) {
  constexpr size_t kMaxNamed = 4;
  const size_t count = nodes.size();
  nodes.resize(std::min(count, kMaxNamed));
  return fmt::format("{}: {}{}", FormatCount(count, "node"),
                     DescribeNodes(nodes),
                     count > kMaxNamed ? " and more" : "");
}

void AddNodeChanges(const ModelPair& models, const Matching& matching,
                    std::vector<Change>& changes) {
  std::map<std::string, std::vector<const NodeSummary*>> edits;
  std::map<std::pair<std::string, std::string>, std::vector<const NodeSummary*>>
      moves;
  for (const NodePair& pair : matching.pairs) {
    if (pair.baseline == nullptr) {
      edits["added"].push_back(pair.candidate);
    } else if (pair.candidate == nullptr) {
      edits["removed"].push_back(pair.baseline);
    } else {
      if (pair.changed) edits["changed"].push_back(pair.candidate);
      const auto move = std::pair(LaneOf(*models.baseline, *pair.baseline),
                                  LaneOf(*models.candidate, *pair.candidate));
      if (move.first != move.second) moves[move].push_back(pair.candidate);
    }
  }
  // In one graph, nodes on one side only are those of a branch that it took.
  const uint64_t fingerprint = models.baseline->model->fingerprint;
  if (fingerprint != 0 && fingerprint == models.candidate->model->fingerprint)
    edits.clear();
  for (const auto& [edit, nodes] : edits) {
    changes.push_back(
        {"graph", fmt::format("Graph: {} {}.", edit, Enumerate(nodes))});
  }
  for (const auto& [move, nodes] : moves) {
    changes.push_back(
        {"placement", fmt::format("Placement: {} -> {}, for {}.", move.first,
                                  move.second, Enumerate(nodes))});
  }
}

}  // namespace

std::vector<Change> ListChanges(const report::ReportT& baseline_report,
                                const report::ReportT& candidate_report,
                                const ModelPair& models,
                                const Matching& matching) {
  const ModelSummary& from = *models.baseline;
  const ModelSummary& to = *models.candidate;
  std::vector<Change> changes;
  // What is unknown on a side is empty, and no change.
  const auto compare = [&](const char* kind, const char* title,
                           const std::string& a, const std::string& b) {
    if (a == b || a.empty() || b.empty()) return;
    changes.push_back({kind, fmt::format("{}: {} -> {}.", title, a, b)});
  };
  compare("runtime", "Runtime", from.runtime_version, to.runtime_version);
  compare("device", "Device", DevicesOf(baseline_report),
          DevicesOf(candidate_report));
  compare("threads", "Threads", OfPlans(from, ThreadsOf),
          OfPlans(to, ThreadsOf));
  compare("inputs", "Inputs", OfPlans(from, InputsOf), OfPlans(to, InputsOf));
  if (!from.nodes.empty() && !to.nodes.empty())
    AddNodeChanges(models, matching, changes);
  compare("partitions", "Partitions", PartitionsOf(from), PartitionsOf(to));
  const auto compare_bytes = [&](const char* title, std::optional<uint64_t> a,
                                 std::optional<uint64_t> b) {
    if (!a || !b || *a == *b) return;
    changes.push_back(
        {"memory", fmt::format("{}: {} -> {} ({}{}).", title, FormatBytes(a),
                               FormatBytes(b), *b > *a ? "+" : "-",
                               FormatBytes(*b > *a ? *b - *a : *a - *b))});
  };
  const auto weights = [](const ModelSummary& summary) {
    return summary.arena_bytes ? std::optional(summary.current->weights_bytes)
                               : std::nullopt;
  };
  compare_bytes("Arena", from.arena_bytes, to.arena_bytes);
  compare_bytes("Weights", weights(from), weights(to));
  return changes;
}

bool KeepsSettings(const std::vector<Change>& changes) {
  return std::none_of(changes.begin(), changes.end(), [](const Change& change) {
    return change.kind == "runtime" || change.kind == "threads" ||
           change.kind == "inputs";
  });
}

}  // namespace opscope::analysis
