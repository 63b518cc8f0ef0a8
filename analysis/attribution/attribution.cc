#include "opscope/analysis/attribution/attribution.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "opscope/analysis/attribution/alignment.h"
#include "opscope/analysis/attribution/xnnpack_kernels.h"
#include "opscope/analysis/model/wiring.h"
#include "opscope/runtime/names.h"

namespace opscope::analysis {
namespace {

using Count = Slot::Count;

class XnnpackAttribution {
 public:
  XnnpackAttribution(const report::SubgraphT& graph, const Wiring& wiring,
                     report::PartitionT& partition)
      : graph_(graph), wiring_(wiring), partition_(partition) {}

  void Run() {
    for (const auto& kernel : partition_.kernels) {
      if (kernel->index != static_cast<int64_t>(kinds_.size())) return;
      kinds_.push_back(KindOfKernel(kernel->name));
    }
    ListSlots();
    if (const std::optional<Alignment> alignment = Align(slots_, kinds_)) {
      FollowOrder(*alignment);
    } else {
      FollowDependencies();
    }
  }

 private:
  void ListSlots() {
    // XNNPACK drops a node whose results nobody uses.
    std::map<int32_t, bool> needed;
    for (const int32_t tensor : partition_.outputs)
      needed[wiring_.producer[tensor]] = true;
    for (auto node = partition_.nodes.rbegin(); node != partition_.nodes.rend();
         ++node) {
      if (!needed[*node]) continue;
      for (const int32_t input : graph_.nodes[*node]->inputs) {
        if (input >= 0) needed[wiring_.producer[input]] = true;
      }
    }
    for (const int32_t node : partition_.nodes) {
      for (Slot slot : SlotsOf(*graph_.nodes[node], graph_, wiring_.constant)) {
        if (!needed[node] && slot.count == Count::kOne)
          slot.count = Count::kAtMostOne;
        slots_.push_back(slot);
        owners_.push_back(node);
      }
    }
  }

  // XNNPACK keeps the model's order, unless it has added work of its own.
  void FollowOrder(const Alignment& alignment) {
    std::map<int32_t, std::vector<size_t>> kernels_of;
    for (size_t k = 0; k < kinds_.size(); ++k) {
      const int32_t node = owners_[alignment.first_slot[k]];
      if (node != owners_[alignment.last_slot[k]]) continue;
      partition_.kernels[k]->nodes = {node};
      kernels_of[node].push_back(k);
    }
    for (size_t s = 0; s < slots_.size(); ++s) {
      if (alignment.may_fill[s]) continue;
      const auto host = kernels_of.find(HostOf(owners_[s]));
      if (host == kernels_of.end()) continue;
      size_t kernel = host->second.back();
      for (const size_t k : host->second) {
        if ((kinds_[k] & kWeightedKinds) != 0) kernel = k;
      }
      partition_.kernels[kernel]->nodes.push_back(owners_[s]);
    }
  }

  // The node whose kernel does the work of `index`, which has none; or -1.
  int32_t HostOf(int32_t index) const {
    const report::NodeT& node = *graph_.nodes[index];
    if (node.inputs.empty() || node.inputs[0] < 0 || node.outputs.size() != 1 ||
        node.outputs[0] < 0) {
      return -1;
    }
    if (node.type.rfind("RELU", 0) == 0 &&
        wiring_.consumers[node.inputs[0]].size() == 1) {
      return wiring_.producer[node.inputs[0]];
    }
    const std::vector<int32_t>& users = wiring_.consumers[node.outputs[0]];
    if (node.type == "PAD" && users.size() == 1 &&
        graph_.nodes[users[0]]->type.find("CONV_2D") != std::string::npos) {
      return users[0];
    }
    return -1;
  }

  // In any order, a node runs after what it depends on. So a convolution that
  // all the others either lead to or follow from keeps its rank among them.
  void FollowDependencies() {
    std::vector<size_t> kernels;
    for (size_t k = 0; k < kinds_.size(); ++k) {
      if ((kinds_[k] & kWeightedKinds) != 0) kernels.push_back(k);
    }
    std::vector<size_t> slots;
    std::map<int32_t, size_t> ranks;
    for (size_t s = 0; s < slots_.size(); ++s) {
      if ((slots_[s].kinds & kWeightedKinds) == 0) continue;
      if (slots_[s].count != Count::kOne) return;
      ranks[owners_[s]] = slots.size();
      slots.push_back(s);
    }
    constexpr size_t kMaxRanked = 4096;
    if (slots.size() != kernels.size() || slots.size() > kMaxRanked) return;

    std::map<int32_t, std::vector<bool>> ancestors;  // By node, then by rank.
    std::vector<size_t> relatives(slots.size());
    for (const int32_t node : partition_.nodes) {
      std::vector<bool> own(slots.size());
      for (const int32_t input : graph_.nodes[node]->inputs) {
        const auto parent =
            ancestors.find(input < 0 ? -1 : wiring_.producer[input]);
        if (parent == ancestors.end()) continue;
        for (size_t r = 0; r < own.size(); ++r)
          own[r] = own[r] || parent->second[r];
      }
      if (const auto rank = ranks.find(node); rank != ranks.end()) {
        for (size_t r = 0; r < own.size(); ++r) {
          relatives[r] += own[r] ? 1 : 0;
          relatives[rank->second] += own[r] ? 1 : 0;
        }
        own[rank->second] = true;
      }
      ancestors[node] = std::move(own);
    }
    for (size_t r = 0; r < slots.size(); ++r) {
      if (relatives[r] + 1 == slots.size() &&
          (kinds_[kernels[r]] & slots_[slots[r]].kinds) != 0) {
        partition_.kernels[kernels[r]]->nodes = {owners_[slots[r]]};
      }
    }
  }

  const report::SubgraphT& graph_;
  const Wiring& wiring_;
  report::PartitionT& partition_;
  std::vector<KernelKinds> kinds_;
  std::vector<Slot> slots_;
  std::vector<int32_t> owners_;  // Each slot's node.
};

void Attribute(const report::SubgraphT& graph, std::optional<Wiring>& wiring,
               report::PartitionT& partition) {
  if (partition.kernels.empty()) return;
  if (IsInferred(partition)) {
    if (!wiring) wiring.emplace(graph);
    XnnpackAttribution(graph, *wiring, partition).Run();
  } else if (partition.delegate == runtime::kFlexDelegate ||
             partition.delegate == runtime::kHexagonDelegate) {
    // These two number their kernels by model node.
    for (const auto& kernel : partition.kernels) {
      const auto node = std::find(partition.nodes.begin(),
                                  partition.nodes.end(), kernel->index);
      if (node != partition.nodes.end()) kernel->nodes = {*node};
    }
  }
}

}  // namespace

void AttributeKernels(const report::SubgraphT& graph,
                      report::PartitionT& partition) {
  std::optional<Wiring> wiring;
  Attribute(graph, wiring, partition);
}

void AttributeKernels(report::ReportT& report) {
  for (const auto& model : report.models) {
    std::vector<std::optional<Wiring>> wirings(model->subgraphs.size());
    for (const auto& plan : model->plans) {
      for (size_t i = 0; i < plan->subgraphs.size(); ++i) {
        for (const auto& step : plan->subgraphs[i]->steps) {
          if (step->partition)
            Attribute(*model->subgraphs[i], wirings[i], *step->partition);
        }
      }
    }
  }
}

bool IsInferred(const report::PartitionT& partition) {
  return partition.delegate == runtime::kXnnpackDelegate;
}

}  // namespace opscope::analysis
