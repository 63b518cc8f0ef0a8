#include "opscope/analysis/attribution/ancestry.h"

namespace opscope::analysis {

std::optional<Ancestry> Ancestry::Of(const report::SubgraphT& graph,
                                     const Wiring& wiring,
                                     const std::vector<int32_t>& nodes) {
  constexpr size_t kMaxNodes = 16'384;
  if (nodes.size() > kMaxNodes) return std::nullopt;
  Ancestry ancestry;
  ancestry.places_.assign(graph.nodes.size(), SIZE_MAX);
  const size_t row_words = ancestry.row_words_ = nodes.size() / 64 + 1;
  std::vector<uint64_t>& words = ancestry.words_;
  words.resize(nodes.size() * row_words);
  for (size_t place = 0; place < nodes.size(); ++place) {
    for (const int32_t input : graph.nodes[nodes[place]]->inputs) {
      const int32_t parent = input >= 0 ? wiring.producer[input] : -1;
      if (parent < 0 || ancestry.places_[parent] == SIZE_MAX) continue;
      for (size_t i = 0; i < row_words; ++i)
        words[place * row_words + i] |=
            words[ancestry.places_[parent] * row_words + i];
    }
    words[place * row_words + place / 64] |= uint64_t{1} << place % 64;
    ancestry.places_[nodes[place]] = place;
  }
  return ancestry;
}

}  // namespace opscope::analysis
