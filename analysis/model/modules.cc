#include "opscope/analysis/model/modules.h"

#include <algorithm>

#include "opscope/analysis/model/module_paths.h"

namespace opscope::analysis {
namespace {

using Totals = std::map<std::string, Modules::Total>;

// PyTorch numbers a block with a whole part of the path, and then "fc1" and
// "fc2" are two roles. Keras adds the number to a name.
std::string RoleOf(const std::string& path) {
  std::string starred;
  for (size_t start = 0; start <= path.size();) {
    const size_t end = std::min(path.find('.', start), path.size());
    const std::string part = path.substr(start, end - start);
    const size_t stem = part.find_last_not_of("0123456789") + 1;
    if (stem == 0 && !part.empty())
      return path.substr(0, start) + "*" + path.substr(end);
    starred += (start > 0 ? "." : "") + part.substr(0, stem) +
               (stem < part.size() ? "*" : "");
    start = end + 1;
  }
  return starred;
}

// Empty for an outermost one.
std::string ParentOf(const std::string& path) {
  const size_t dot = path.rfind('.');
  return dot == std::string::npos ? "" : path.substr(0, dot);
}

void Add(const std::string& path, double ns, Totals& totals) {
  Modules::Total& total = totals[path];
  total.path = path;
  total.ns += ns;
  ++total.modules;
}

std::vector<Modules::Total> MostCostlyFirst(const Totals& totals) {
  std::vector<Modules::Total> sorted;
  sorted.reserve(totals.size());
  for (const auto& [path, total] : totals) sorted.push_back(total);
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.ns > b.ns; });
  return sorted;
}

}  // namespace

Modules::Modules(const std::vector<Cost>& parts) {
  std::map<std::string, double> own_ns;
  for (const Cost& cost : parts) {
    const std::string& path = PathOf(cost);
    (path.empty() ? outside_ns_ : own_ns[path]) += cost.ns;
  }
  Totals tree;
  Totals roles;
  for (const auto& [path, ns] : own_ns) {
    for (std::string outer = path; !outer.empty(); outer = ParentOf(outer))
      Add(outer, ns, tree);
    Add(RoleOf(path), ns, roles);
  }
  tree_ = MostCostlyFirst(tree);
  if (roles.size() < own_ns.size()) roles_ = MostCostlyFirst(roles);
}

std::vector<Modules::Total> Modules::Outline(size_t top) const {
  std::map<std::string, size_t> largest_part;
  for (const Total& total : tree_) {
    size_t& modules = largest_part[ParentOf(total.path)];
    modules = std::max(modules, total.modules);
  }
  std::vector<Total> outline;
  for (const Total& total : tree_) {
    if (largest_part[total.path] < total.modules) outline.push_back(total);
  }
  top = std::min(top, outline.size());
  // Each module's rank by cost, after the ranks of those that hold it.
  std::map<std::string, std::vector<size_t>> ranks = {{"", {}}};
  for (size_t i = 0; i < top; ++i) {
    std::string outer = outline[i].path;
    while (ranks.count(outer) == 0) outer = ParentOf(outer);
    outline[i].depth = ranks[outer].size();
    (ranks[outline[i].path] = ranks[outer]).push_back(i);
  }
  std::sort(outline.begin(), outline.begin() + static_cast<ptrdiff_t>(top),
            [&](const Total& a, const Total& b) {
              return ranks[a.path] < ranks[b.path];
            });
  return outline;
}

const std::string& Modules::PathOf(const Cost& cost) const {
  if (cost.nodes.empty()) return none_;
  const NodeSummary& node = *cost.nodes[0];
  std::vector<std::string>& paths = paths_[node.graph];
  if (paths.empty()) paths = ModulePathsOf(*node.graph);
  return paths[node.index];
}

}  // namespace opscope::analysis
