#include "opscope/analysis/diff/matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "opscope/analysis/model/erase_if.h"
#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/wiring.h"
#include "opscope/report/hash.h"

namespace opscope::analysis {
namespace {

// Hashes of what describes a node.
struct Traits {
  bool SameStructure(const Traits& other) const {
    return type == other.type && inputs == other.inputs &&
           outputs == other.outputs;
  }

  const NodeSummary* node = nullptr;
  uint64_t type = 0;
  uint64_t inputs = 0;
  uint64_t outputs = 0;
  // 0 unless it is the only node with its name.
  uint64_t name = 0;
  // The name without its digits, which survives renumbering.
  uint64_t stem = 0;
  // The other side's position, or -1.
  int64_t partner = -1;
  bool ambiguous = false;
};
using Nodes = std::vector<Traits>;

uint64_t HashTensors(const report::SubgraphT& graph,
                     const std::vector<int32_t>& tensors) {
  report::Hasher hash;
  for (const int32_t tensor : tensors) {
    if (tensor >= 0)
      hash.Add(graph.tensors[tensor]->type)
          .AddInts(graph.tensors[tensor]->shape);
  }
  return hash.value();
}

std::vector<Nodes> TraitsBySubgraph(const ModelSummary& summary,
                                    size_t subgraphs) {
  std::vector<Nodes> result(subgraphs);
  for (const NodeSummary& node : summary.nodes) {
    std::string name = node.name();
    Traits traits = {&node, report::Hasher().Add(node.node->type).value(),
                     HashTensors(*node.graph, node.node->inputs),
                     HashTensors(*node.graph, node.node->outputs),
                     name.empty() ? 0 : report::Hasher().Add(name).value()};
    EraseIf(name, [](char c) { return c >= '0' && c <= '9'; });
    traits.stem = report::Hasher().Add(name).value();
    result[node.subgraph].push_back(traits);
  }
  for (Nodes& nodes : result) {
    std::unordered_map<uint64_t, int> uses;
    for (const Traits& node : nodes) ++uses[node.name];
    for (Traits& node : nodes) {
      if (uses[node.name] > 1) node.name = 0;
    }
  }
  return result;
}

using Positions = std::unordered_map<uint64_t, int64_t>;

Positions PositionsByName(const Nodes& nodes) {
  Positions positions;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].name != 0) positions[nodes[i].name] = static_cast<int64_t>(i);
  }
  return positions;
}

// Converters number layers in order, so an insertion can pass names on. Then a
// name turns up on a node that is built differently.
bool NamesAreStable(const Nodes& from, const Nodes& to,
                    const Positions& by_name) {
  return std::all_of(from.begin(), from.end(), [&](const Traits& node) {
    const auto same = by_name.find(node.name);
    return same == by_name.end() || node.SameStructure(to[same->second]);
  });
}

// Pairs nodes of the same type so as to keep their order and gain the highest
// score. It searches a band around the diagonal, which bounds time and memory.
void Align(Nodes& from, Nodes& to, bool trust_names) {
  constexpr int64_t kSlack = 256;
  constexpr int64_t kMaxCells = 128'000'000;
  constexpr int64_t kTrait = 1 << 20;  // More than all names together.
  const auto rows = static_cast<int64_t>(from.size());
  const auto columns = static_cast<int64_t>(to.size());
  if (rows == 0 || columns == 0) return;
  const int64_t reach =
      std::min(std::abs(rows - columns) + kSlack, kMaxCells / rows / 2) +
      columns / rows;
  const int64_t width = std::min(2 * reach + 1, columns);
  const auto first_column = [&](int64_t row) {
    return std::clamp<int64_t>(row * columns / rows - reach, 0,
                               columns - width);
  };
  const auto score = [&](const Traits& a, const Traits& b) {
    const bool same_name = a.name != 0 && a.name == b.name;
    return kTrait * (4 + (a.inputs == b.inputs) + (a.outputs == b.outputs) +
                     (a.stem == b.stem)) +
           (same_name ? (trust_names ? 16 * kTrait : 1) : 0);
  };

  // From the end, so that ties pair the earliest nodes.
  enum Move : uint8_t { kPair, kSkipRow, kSkipColumn };
  std::vector<Move> moves(rows * width);
  std::vector<int64_t> best(columns + 1);
  for (int64_t row = rows - 1; row >= 0; --row) {
    const int64_t first = first_column(row);
    int64_t diagonal = best[first + width];
    for (int64_t column = first + width - 1; column >= first; --column) {
      const int64_t paired = from[row].type == to[column].type
                                 ? diagonal + score(from[row], to[column])
                                 : -1;
      diagonal = best[column];
      best[column] = std::max({paired, diagonal, best[column + 1]});
      moves[row * width + column - first] = best[column] == paired ? kPair
                                            : best[column] == diagonal
                                                ? kSkipRow
                                                : kSkipColumn;
    }
  }
  for (int64_t row = 0, column = 0; row < rows && column < columns;) {
    const int64_t offset = column - first_column(row);
    const Move move = offset < 0        ? kSkipColumn
                      : offset >= width ? kSkipRow
                                        : moves[row * width + offset];
    if (move == kPair) {
      from[row].partner = column;
      to[column].partner = row;
    }
    if (move != kSkipColumn) ++row;
    if (move != kSkipRow) ++column;
  }
}

// Converters may put independent branches in another order.
void PairMoved(Nodes& from, Nodes& to, const Positions& by_name) {
  for (size_t i = 0; i < from.size(); ++i) {
    const auto same = by_name.find(from[i].name);
    if (from[i].partner >= 0 || same == by_name.end()) continue;
    Traits& other = to[same->second];
    if (other.partner >= 0 || other.type != from[i].type) continue;
    from[i].partner = same->second;
    other.partner = static_cast<int64_t>(i);
  }
}

void FlagAmbiguity(Nodes& nodes, Nodes& others, bool trust_names) {
  for (auto first = nodes.begin(); first != nodes.end();) {
    const auto end = std::find_if(first, nodes.end(), [&](const Traits& node) {
      return !node.SameStructure(*first) || node.stem != first->stem;
    });
    const bool has_loner = std::any_of(
        first, end, [](const Traits& node) { return node.partner < 0; });
    for (; first != end; ++first) {
      if (!has_loner || first->partner < 0) continue;
      Traits& other = others[first->partner];
      if (!trust_names || first->name == 0 || first->name != other.name) {
        first->ambiguous = other.ambiguous = true;
      }
    }
  }
}

// Takes out the nodes that only unpack constants. They look alike, and
// converters put them anywhere.
Nodes TakeUnpackers(Nodes& nodes) {
  if (nodes.empty()) return {};
  const Wiring wiring(*nodes[0].node->graph);
  const auto unpackers = std::stable_partition(
      nodes.begin(), nodes.end(), [&](const Traits& each) {
        const std::vector<int32_t>& outputs = each.node->node->outputs;
        return outputs.empty() || outputs[0] < 0 ||
               !wiring.constant[outputs[0]];
      });
  Nodes taken(unpackers, nodes.end());
  nodes.erase(unpackers, nodes.end());
  return taken;
}

// Through the nodes that use them, which are the pairs from `first` on.
void PairUnpackers(const Nodes& from, const Nodes& to, size_t first,
                   std::vector<NodePair>& pairs) {
  const auto by_output = [](const Nodes& nodes) {
    std::multimap<int32_t, const Traits*> result;
    for (const Traits& each : nodes)
      result.emplace(each.node->node->outputs[0], &each);
    return result;
  };
  auto from_left = by_output(from);
  auto to_left = by_output(to);
  // New pairs are visited too, since one unpacker may feed another.
  for (size_t i = first; i < pairs.size(); ++i) {
    const NodePair user = pairs[i];
    if (user.baseline == nullptr || user.candidate == nullptr) continue;
    const std::vector<int32_t>& before = user.baseline->node->inputs;
    const std::vector<int32_t>& after = user.candidate->node->inputs;
    for (size_t input = 0; input < std::min(before.size(), after.size());
         ++input) {
      const auto a = from_left.find(before[input]);
      const auto b = to_left.find(after[input]);
      if (a == from_left.end() || b == to_left.end() ||
          a->second->type != b->second->type)
        continue;
      pairs.push_back({a->second->node, b->second->node,
                       !a->second->SameStructure(*b->second), user.ambiguous});
      from_left.erase(a);
      to_left.erase(b);
    }
  }
  for (const auto& [tensor, each] : to_left)
    pairs.push_back({nullptr, each->node});
  for (const auto& [tensor, each] : from_left)
    pairs.push_back({each->node, nullptr});
}

void MatchSubgraph(Nodes& from, Nodes& to, bool same_graph,
                   std::vector<NodePair>& pairs) {
  if (same_graph && from.size() == to.size()) {
    for (size_t i = 0; i < to.size(); ++i)
      pairs.push_back({from[i].node, to[i].node});
    return;
  }
  const Nodes from_unpackers = TakeUnpackers(from);
  const Nodes to_unpackers = TakeUnpackers(to);
  const size_t first_pair = pairs.size();
  const Positions by_name = PositionsByName(to);
  const bool trust_names = NamesAreStable(from, to, by_name);
  Align(from, to, trust_names);
  PairMoved(from, to, by_name);
  FlagAmbiguity(from, to, trust_names);
  FlagAmbiguity(to, from, trust_names);
  for (const Traits& node : to) {
    const Traits* other = node.partner >= 0 ? &from[node.partner] : nullptr;
    pairs.push_back({other != nullptr ? other->node : nullptr, node.node,
                     other != nullptr && !node.SameStructure(*other),
                     node.ambiguous});
  }
  for (const Traits& node : from) {
    if (node.partner < 0) pairs.push_back({node.node, nullptr});
  }
  PairUnpackers(from_unpackers, to_unpackers, first_pair, pairs);
}

// Those that the summary has nodes of, with `entry` first.
std::vector<Nodes*> InOrder(std::vector<Nodes>& subgraphs, int32_t entry) {
  std::vector<Nodes*> order = {&subgraphs[entry]};
  for (Nodes& nodes : subgraphs) {
    if (!nodes.empty() && &nodes != order[0]) order.push_back(&nodes);
  }
  return order;
}

std::vector<const ModelSummary*> MostUsedFirst(
    const std::vector<ModelSummary>& summaries) {
  std::vector<const ModelSummary*> result;
  result.reserve(summaries.size());
  for (const ModelSummary& summary : summaries) result.push_back(&summary);
  std::stable_sort(result.begin(), result.end(),
                   [](const auto* a, const auto* b) {
                     return a->inferences > b->inferences;
                   });
  return result;
}

std::string NamesOf(const std::vector<ModelSummary>& summaries) {
  std::set<std::string> names;
  for (const ModelSummary& summary : summaries)
    names.insert(summary.model->name);
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

Matching MatchNodes(const ModelSummary& baseline,
                    const ModelSummary& candidate) {
  const size_t subgraphs = std::max(baseline.model->subgraphs.size(),
                                    candidate.model->subgraphs.size());
  std::vector<Nodes> from = TraitsBySubgraph(baseline, subgraphs);
  std::vector<Nodes> to = TraitsBySubgraph(candidate, subgraphs);
  const uint64_t fingerprint = baseline.model->fingerprint;
  Matching matching;
  const bool is_same_graph =
      fingerprint != 0 && fingerprint == candidate.model->fingerprint;
  // Signatures may have changed places, and other ones' bodies have come or
  // gone.
  const bool by_index =
      is_same_graph || baseline.entry_subgraph < 0 ||
      candidate.entry_subgraph < 0 ||
      (baseline.entry_subgraph == candidate.entry_subgraph &&
       baseline.model->subgraphs.size() == candidate.model->subgraphs.size());
  if (by_index) {
    for (size_t i = 0; i < subgraphs; ++i)
      MatchSubgraph(from[i], to[i], is_same_graph, matching.pairs);
    return matching;
  }
  const std::vector<Nodes*> before = InOrder(from, baseline.entry_subgraph);
  const std::vector<Nodes*> after = InOrder(to, candidate.entry_subgraph);
  for (size_t i = 0; i < std::max(before.size(), after.size()); ++i) {
    Nodes none;
    MatchSubgraph(i < before.size() ? *before[i] : none,
                  i < after.size() ? *after[i] : none, /*same_graph=*/false,
                  matching.pairs);
  }
  return matching;
}

std::vector<ModelPair> PairModels(const std::vector<ModelSummary>& baseline,
                                  const std::vector<ModelSummary>& candidate) {
  if (baseline.size() == 1 && candidate.size() == 1)
    return {{baseline.data(), candidate.data()}};
  std::vector<ModelPair> pairs;
  for (const ModelSummary* summary : MostUsedFirst(candidate))
    pairs.push_back({nullptr, summary});
  std::vector<const ModelSummary*> left = MostUsedFirst(baseline);
  // What must be equal, from the best match to the worst.
  struct Needs {
    bool name;
    bool fingerprint;
    bool version;
  };
  for (const Needs& needs :
       {Needs{true, true, true}, Needs{true, true, false},
        Needs{true, false, false}, Needs{false, true, false}}) {
    for (ModelPair& pair : pairs) {
      const report::ModelT& model = *pair.candidate->model;
      const auto found = std::find_if(
          left.begin(), left.end(), [&](const ModelSummary* other) {
            return (!needs.name || other->model->name == model.name) &&
                   (!needs.version || other->model->version == model.version) &&
                   (!needs.fingerprint ||
                    other->model->fingerprint == model.fingerprint);
          });
      if (pair.baseline != nullptr || found == left.end()) continue;
      pair.baseline = *found;
      left.erase(found);
    }
  }
  if (left.size() == baseline.size()) {
    throw Error(
        "the baseline ({}) and the candidate ({}) have no model in common",
        NamesOf(baseline), NamesOf(candidate));
  }
  for (const ModelSummary* summary : left) pairs.push_back({summary, nullptr});
  return pairs;
}

}  // namespace opscope::analysis
