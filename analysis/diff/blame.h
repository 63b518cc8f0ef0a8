// Which operators a change in time belongs to. It points into the summaries.

#ifndef OPSCOPE_ANALYSIS_DIFF_BLAME_H_
#define OPSCOPE_ANALYSIS_DIFF_BLAME_H_

#include <optional>
#include <string>
#include <vector>

#include "opscope/analysis/diff/matching.h"
#include "opscope/analysis/diff/statistics.h"
#include "opscope/analysis/model/modules.h"

namespace opscope::analysis {

// The least that both sides time apart: a node, nodes that either side fused,
// a partition without kernel detail, the nodes whose kernels are not known, or
// time that belongs to no node.
struct OperatorChange {
  enum class Status : uint8_t { kSame, kChanged, kMoved, kAdded, kRemoved };

  struct Side {
    // Its main node first.
    std::vector<const NodeSummary*> nodes;
    std::string lane;
    // Typical time per inference.
    std::optional<double> ns;
    double error = 0;
    double calls = 0;
  };

  // The candidate's, unless it was removed; null for time without a node.
  const NodeSummary* node() const;
  // Nothing if a side has the nodes, but no time for them.
  std::optional<double> change_ns() const;

  std::string title;
  Status status = Status::kSame;
  bool ambiguous = false;
  // It stands for many nodes, and its title says which.
  bool is_group = false;
  // How many of its nodes changed between the CPU and a delegate, or two
  // delegates.
  size_t moved_nodes = 0;
  Side baseline;
  Side candidate;
  // The change, less what the machine's speed explains.
  double excess_ns = 0;
  // It is not the same, or its time is out of line with those that are.
  bool suspect = false;
};

const char* NameOf(OperatorChange::Status status);

// Sums of the operators' excess.
struct Breakdown {
  // Of those that moved; those that came, went or changed; and the same ones.
  double placement_ns = 0;
  double graph_ns = 0;
  double layers_ns = 0;

  double explained_ns() const { return placement_ns + graph_ns + layers_ns; }
};

struct Blame {
  // Those most to blame for the overall change first.
  std::vector<OperatorChange> operators;
  // How the time of unchanged operators moved: the machine's part in the
  // change. Nothing if there are none, or if the settings differ.
  std::optional<double> machine_ratio;
  // The suspects' excess as a share of the baseline's time, and its bounds.
  double effect = 0;
  Interval bounds;
  Breakdown breakdown;
  // The operators' excess by module, most to blame first, without modules that
  // only wrap another.
  std::vector<Modules::Total> modules;
};

// `same_settings` says that unchanged operators should take the same time.
// The bounds allow for so many `comparisons`.
Blame AssignBlame(const ModelSummary& baseline, const ModelSummary& candidate,
                  const Matching& matching, bool same_settings,
                  size_t comparisons);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_BLAME_H_
