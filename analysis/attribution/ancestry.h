// Which of a partition's nodes depend on which.

#ifndef OPSCOPE_ANALYSIS_ATTRIBUTION_ANCESTRY_H_
#define OPSCOPE_ANALYSIS_ATTRIBUTION_ANCESTRY_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "opscope/analysis/model/wiring.h"

namespace opscope::analysis {

class Ancestry {
 public:
  // `nodes` are in an order in which they can run. Nothing if there are so many
  // that the table would be too large.
  static std::optional<Ancestry> Of(const report::SubgraphT& graph,
                                    const Wiring& wiring,
                                    const std::vector<int32_t>& nodes);

  // Whether `to` is `from`, or uses what it makes, however indirectly. Both
  // must be among the nodes.
  bool Leads(int32_t from, int32_t to) const {
    const size_t bit = places_[from];
    return (words_[places_[to] * row_words_ + bit / 64] >> bit % 64 & 1) != 0;
  }

 private:
  // By node of the subgraph: its place among the nodes, or SIZE_MAX.
  std::vector<size_t> places_;
  // A row of bits for each of the nodes.
  size_t row_words_ = 0;
  std::vector<uint64_t> words_;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_ATTRIBUTION_ANCESTRY_H_
