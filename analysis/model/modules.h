// A typical inference's time, added up by the modules of the model's source.

#ifndef OPSCOPE_ANALYSIS_MODEL_MODULES_H_
#define OPSCOPE_ANALYSIS_MODEL_MODULES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "opscope/analysis/model/costs.h"

namespace opscope::analysis {

class Modules {
 public:
  struct Total {
    std::string path;
    double ns = 0;
    // The modules with time of their own that it covers.
    size_t modules = 0;
    // In an outline, how many of those above it hold it.
    size_t depth = 0;
  };

  explicit Modules(const std::vector<Cost>& parts);

  // That of the main node. Empty if there is none, or its name does not tell.
  const std::string& PathOf(const Cost& cost) const;

  // Each module with all that is inside it. Most costly first, and a module
  // before its parts.
  const std::vector<Total>& tree() const { return tree_; }
  // The tree without modules that only wrap another. Among the `top` most
  // costly, each one's parts follow it.
  std::vector<Total> Outline(size_t top) const;
  // The modules' own time, added up across blocks, with "*" for the block's
  // number. Most costly first; empty if no module repeats.
  const std::vector<Total>& roles() const { return roles_; }
  // The parts that are in no module.
  double outside_ns() const { return outside_ns_; }

 private:
  // By graph and node, read when first needed.
  mutable std::map<const report::SubgraphT*, std::vector<std::string>> paths_;
  const std::string none_;
  std::vector<Total> tree_;
  std::vector<Total> roles_;
  double outside_ns_ = 0;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_MODULES_H_
