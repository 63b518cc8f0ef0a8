#include "opscope/analysis/trace/operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "opscope/analysis/render/describe.h"
#include "opscope/report/timeline.h"

namespace opscope::analysis {
namespace {

using Kind = OperatorSlice::Kind;

std::string NodeText(const report::ModelT& model, size_t subgraph,
                     int32_t index) {
  const report::SubgraphT& graph = *model.subgraphs[subgraph];
  return DescribeNode({static_cast<int32_t>(subgraph), index,
                       graph.nodes[index].get(), &graph});
}

void FindDepths(std::vector<OperatorSlice>& slices) {
  std::vector<OperatorSlice*> open;
  for (OperatorSlice& slice : slices) {
    // Kernels of 0 us may lie right at their partition's end.
    const uint64_t from =
        slice.start_ns + (slice.kind == Kind::kKernel ? 0 : 1);
    while (!open.empty() &&
           (open.back()->kind == Kind::kKernel ||
            open.back()->start_ns + open.back()->ns < from ||
            (slice.kind == Kind::kKernel && open.back()->kind == Kind::kNode &&
             open.back()->start_ns + open.back()->ns == from))) {
      open.pop_back();
    }
    slice.depth = static_cast<int>(open.size());
    slice.self_ns = slice.ns;
    if (!open.empty())
      open.back()->self_ns -= std::min(slice.ns, open.back()->self_ns);
    open.push_back(&slice);
  }
}

}  // namespace

OperatorNamer::OperatorNamer(const report::ModelT& model,
                             const report::PlanT& plan)
    : model_name_(model.name) {
  uint32_t number = 0;
  for (size_t i = 0; i < plan.subgraphs.size(); ++i) {
    number += plan.subgraphs[i]->omitted_steps;
    for (const auto& step : plan.subgraphs[i]->steps) {
      OperatorSlice& slice = known_[{number, 0}];
      slice.series = step->time.get();
      if (!step->partition) {
        slice.title = model.subgraphs[i]->nodes[step->node]->type;
        slice.node = NodeText(model, i, step->node);
      } else {
        slice.kind = Kind::kPartition;
        slice.title =
            ShortDelegateName(step->partition->delegate) + " partition";
        for (const auto& kernel : step->partition->kernels) {
          OperatorSlice& inside = known_[{number, report::KernelId(*kernel)}];
          inside.title = kernel->name;
          inside.series = kernel->time.get();
          if (!kernel->nodes.empty())
            inside.node = NodeText(model, i, kernel->nodes[0]);
        }
      }
      ++number;
    }
  }
}

std::vector<OperatorSlice> OperatorNamer::Resolve(
    const std::vector<report::Span>& spans) const {
  // Kernels sort with their partition.
  struct Placed {
    uint64_t step_start;
    size_t order;
    OperatorSlice slice;
  };
  std::vector<Placed> placed;
  const auto slice_of = [&](const report::Span& span) {
    const auto known = known_.find({span.step(), span.kernel()});
    OperatorSlice slice =
        known != known_.end() ? known->second : OperatorSlice();
    if (span.kernel() != 0) slice.kind = Kind::kKernel;
    if (known == known_.end())
      slice.title = fmt::format(
          "{}step {}", span.kernel() != 0 ? "kernel of " : "", span.step());
    slice.start_ns = span.start_ns();
    slice.ns = span.ns();
    return slice;
  };
  uint64_t last_end = 0;
  for (size_t first = 0, end = 0; first < spans.size(); first = end) {
    while (end < spans.size() && spans[end].kernel() != 0 &&
           spans[end].step() == spans[first].step())
      ++end;
    const size_t kernels_end = end;
    // A partition that the runtime does not announce has no span of its own.
    const bool has_step = end < spans.size() && spans[end].kernel() == 0 &&
                          spans[end].step() == spans[first].step();
    const uint64_t start = has_step ? spans[end].start_ns() : last_end;
    const uint64_t limit = has_step ? start + spans[end].ns() : UINT64_MAX;
    if (has_step) placed.push_back({start, end, slice_of(spans[end])});
    if (has_step) ++end;
    last_end = start;
    for (size_t i = first; i < kernels_end; ++i) {
      OperatorSlice& kernel =
          placed.emplace_back(Placed{start, end - 1, slice_of(spans[i])}).slice;
      kernel.start_ns = last_end;
      last_end = std::min(last_end + kernel.ns, limit);
    }
    if (has_step) last_end = limit;
  }
  // Of two steps that start together, the one that ended later is the outer.
  std::stable_sort(placed.begin(), placed.end(),
                   [](const Placed& a, const Placed& b) {
                     return std::tie(a.step_start, b.order) <
                            std::tie(b.step_start, a.order);
                   });
  std::vector<OperatorSlice> slices;
  slices.reserve(placed.size());
  for (Placed& each : placed) slices.push_back(std::move(each.slice));
  FindDepths(slices);
  return slices;
}

}  // namespace opscope::analysis
