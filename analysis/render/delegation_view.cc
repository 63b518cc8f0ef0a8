#include "opscope/analysis/render/delegation_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "opscope/analysis/findings/audit.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

class DelegationView {
 public:
  DelegationView(const ModelSummary& summary, const Costs& costs,
                 const std::string& prefix, Document& document)
      : summary_(summary),
        costs_(costs),
        audit_(summary, costs),
        prefix_(prefix),
        document_(document) {}

  void Partitions() {
    std::vector<const PartitionSummary*> partitions;
    partitions.reserve(summary_.partitions.size());
    for (const auto& partition : summary_.partitions) {
      if (partition.time == nullptr || partition.time->count > 0)
        partitions.push_back(&partition);
    }
    std::stable_sort(partitions.begin(), partitions.end(),
                     [&](const auto* a, const auto* b) {
                       return costs_.NsOf(a->time.get()) >
                              costs_.NsOf(b->time.get());
                     });
    document_.TopSection(
        prefix_ + "Partitions",
        {">share", ">time", "id", "on", ">subgraph", "nodes", ">in", ">out",
         ""},
        partitions, [&](const PartitionSummary* partition) {
          const Boundary boundary = audit_.BoundaryOf(*partition);
          const std::optional<double> ns = costs_.NsOf(partition->time.get());
          return Row{Share(ns),
                     DurationCell(ns),
                     partition->id,
                     LaneOf(*partition),
                     summary_.model->subgraphs.size() > 1
                         ? CountCell(partition->subgraph)
                         : "",
                     FormatRanges(partition->partition.nodes),
                     BytesCell(boundary.input_bytes),
                     BytesCell(boundary.output_bytes),
                     partition->active ? "" : "(not in the last plan)"};
        });
  }

  void LeftOnTheCpu() {
    if (audit_.delegated_nodes == 0) return;
    document_.TopSection(
        fmt::format("{}Left on the CPU (delegates cover {} of the nodes and {} "
                    "of the time)",
                    prefix_, FormatShare(audit_.coverage_by_count),
                    FormatShare(audit_.coverage_by_time)),
        {">share", ">time", "operator", "node", "output", "why"},
        audit_.cpu_nodes, [&](const NodeSummary* node) {
          const std::optional<double> ns = costs_.NsOf(node->time.get());
          return Row{Share(ns),     DurationCell(ns),
                     node->title(), NodeLabel(node->subgraph, node->index),
                     node->name(),  DescribeRejections(*node)};
        });
  }

  void Splits() {
    document_.TopSection(
        prefix_ + "Nodes that split partitions",
        {"of", "between", "and", ">out", ">back", "nodes"}, audit_.splits,
        [&](const Split& split) {
          return Row{LaneOf(*split.before),     split.before->id,
                     split.after->id,           BytesCell(split.bytes_out),
                     BytesCell(split.bytes_in), DescribeNodes(split.nodes)};
        });
  }

 private:
  Cell Share(std::optional<double> ns) const {
    return ShareCell(costs_.ShareOf(ns));
  }

  const ModelSummary& summary_;
  const Costs& costs_;
  const Audit audit_;
  const std::string& prefix_;
  Document& document_;
};

}  // namespace

void ShowDelegation(const ModelSummary& summary, const Costs& costs,
                    const std::string& prefix, Document& document) {
  DelegationView view(summary, costs, prefix, document);
  view.Partitions();
  view.LeftOnTheCpu();
  view.Splits();
}

}  // namespace opscope::analysis
