#include "opscope/analysis/diff/workload_pairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "opscope/analysis/model/erase_if.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"
#include "opscope/report/series.h"
#include "opscope/report/size_class.h"

namespace opscope::analysis {
namespace {

using Workloads = std::vector<Workload>;
using LatencyBySize =
    std::map<std::vector<uint64_t>, std::unique_ptr<report::SeriesT>>;

int32_t EntryOf(const Workloads& workloads) {
  return workloads[0].plans[0]->entry_subgraph;
}

bool MergesShapes(const Workload& workload) {
  return workload.plans[0]->shapes_vary;
}

bool HaveEqualShapes(const Workload& a, const Workload& b) {
  return !MergesShapes(a) && !MergesShapes(b) &&
         std::get<2>(WorkloadKeyOf(*a.plans[0])) ==
             std::get<2>(WorkloadKeyOf(*b.plans[0]));
}

std::vector<Workloads> ByEntry(const report::ModelT& model) {
  std::vector<Workloads> entries;
  for (Workload& workload : WorkloadsOf(model)) {
    if (entries.empty() ||
        EntryOf(entries.back()) != workload.plans[0]->entry_subgraph)
      entries.emplace_back();
    entries.back().push_back(std::move(workload));
  }
  return entries;
}

// Of those that are not among `paired`.
LatencyBySize FoldIntoSizes(const Workloads& workloads,
                            const std::set<const report::PlanT*>& paired) {
  LatencyBySize sizes;
  for (const Workload& workload : workloads) {
    if (paired.count(workload.plans[0]) > 0) continue;
    for (const report::PlanT* plan : workload.plans) {
      for (const auto& each : plan->size_classes)
        report::MergeSeries(each->latency.get(), sizes[each->max_elements]);
      if (plan->shapes_vary) continue;
      std::vector<uint64_t> size;
      size.reserve(plan->inputs.size());
      for (const auto& input : plan->inputs)
        size.push_back(report::MaxElements(input->shape));
      report::MergeSeries(plan->latency.get(), sizes[size]);
    }
  }
  return sizes;
}

void PairShapes(SignaturePair& signature) {
  const Workloads& from = signature.baseline;
  const Workloads& to = signature.candidate;
  const bool merges = std::any_of(from.begin(), from.end(), MergesShapes) ||
                      std::any_of(to.begin(), to.end(), MergesShapes);
  const bool has_one_each = from.size() == 1 && to.size() == 1 && !merges;
  std::set<const report::PlanT*> paired;
  for (const Workload& before : from) {
    for (const Workload& after : to) {
      if (!has_one_each && !HaveEqualShapes(before, after)) continue;
      signature.workloads.push_back({before, after});
      paired.insert({before.plans[0], after.plans[0]});
    }
  }
  if (!merges) return;
  LatencyBySize after = FoldIntoSizes(to, paired);
  for (auto& [size, latency] : FoldIntoSizes(from, paired)) {
    if (latency != nullptr && after[size] != nullptr)
      signature.sizes.push_back(
          {size, std::move(latency), std::move(after[size])});
  }
}

uint64_t CountOf(const Workload& workload) {
  uint64_t count = 0;
  for (const report::PlanT* plan : workload.plans) count += plan->inferences;
  return count;
}

// A workload's inferences on each side.
struct MixPart {
  std::string label;
  std::array<uint64_t, 2> counts = {};
};

void AddToMix(const SignaturePair& signature, std::vector<MixPart>& parts) {
  const bool has_one_each =
      signature.baseline.size() <= 1 && signature.candidate.size() <= 1;
  std::map<std::string, std::array<uint64_t, 2>> by_shapes;
  for (const size_t side : {0, 1}) {
    for (const Workload& workload :
         side == 0 ? signature.baseline : signature.candidate)
      by_shapes[has_one_each ? "" : DescribeInputShapes(*workload.plans[0])]
               [side] += CountOf(workload);
  }
  for (const auto& [shapes, counts] : by_shapes)
    parts.push_back(
        {signature.label +
             (signature.label.empty() || shapes.empty() ? "" : ", ") + shapes,
         counts});
}

}  // namespace

std::vector<SignaturePair> PairSignatures(const report::ModelT& baseline,
                                          const report::ModelT& candidate) {
  std::vector<SignaturePair> pairs;
  for (Workloads& entry : ByEntry(baseline))
    pairs.emplace_back().baseline = std::move(entry);
  std::vector<Workloads> left = ByEntry(candidate);
  const bool has_one_each = pairs.size() == 1 && left.size() == 1;
  for (const bool by_name : {true, false}) {
    for (SignaturePair& pair : pairs) {
      const std::string& name = pair.baseline[0].signature;
      const auto found =
          std::find_if(left.begin(), left.end(), [&](const Workloads& other) {
            if (by_name) return !name.empty() && other[0].signature == name;
            if (has_one_each &&
                std::min(EntryOf(other), EntryOf(pair.baseline)) < 0)
              return true;
            return EntryOf(other) == EntryOf(pair.baseline) &&
                   (has_one_each || name.empty() || other[0].signature.empty());
          });
      if (!pair.candidate.empty() || found == left.end()) continue;
      pair.candidate = std::move(*found);
      left.erase(found);
    }
  }
  for (Workloads& entry : left)
    pairs.emplace_back().candidate = std::move(entry);
  for (SignaturePair& pair : pairs) {
    PairShapes(pair);
    if (pairs.size() == 1 && !pair.baseline.empty() && !pair.candidate.empty())
      continue;
    for (const Workloads* side : {&pair.candidate, &pair.baseline}) {
      if (pair.label.empty() && !side->empty())
        pair.label = (*side)[0].signature;
    }
    const int32_t entry =
        EntryOf(pair.baseline.empty() ? pair.candidate : pair.baseline);
    if (pair.label.empty())
      pair.label =
          entry < 0 ? "unknown signature" : fmt::format("subgraph {}", entry);
  }
  return pairs;
}

std::string DescribeMix(const std::vector<SignaturePair>& signatures) {
  constexpr double kNotableChange = 0.05;
  constexpr size_t kMaxNamed = 4;
  std::vector<MixPart> parts;
  for (const SignaturePair& signature : signatures) AddToMix(signature, parts);
  std::array<uint64_t, 2> totals = {};
  for (const MixPart& part : parts)
    totals = {totals[0] + part.counts[0], totals[1] + part.counts[1]};
  if (totals[0] == 0 || totals[1] == 0) return "";
  const auto share = [&](const MixPart& part, size_t side) {
    return Ratio(part.counts[side], totals[side]);
  };
  const auto change = [&](const MixPart& part) {
    return std::abs(share(part, 1) - share(part, 0));
  };
  EraseIf(parts, [&](const MixPart& part) {
    return change(part) < kNotableChange && part.counts[0] > 0 &&
           part.counts[1] > 0;
  });
  std::stable_sort(parts.begin(), parts.end(),
                   [&](const MixPart& a, const MixPart& b) {
                     return change(a) > change(b);
                   });
  std::vector<std::string> texts;
  for (size_t i = 0; i < std::min(parts.size(), kMaxNamed); ++i) {
    const auto text = [&](size_t side) {
      return parts[i].counts[side] == 0 ? "none"
                                        : FormatShare(share(parts[i], side));
    };
    texts.push_back(
        fmt::format("{} {} -> {}", parts[i].label, text(0), text(1)));
  }
  if (parts.size() > kMaxNamed)
    texts.push_back(fmt::format("and {} more", parts.size() - kMaxNamed));
  return fmt::format("{}", fmt::join(texts, "; "));
}

}  // namespace opscope::analysis
