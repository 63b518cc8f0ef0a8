#include "opscope/client/otlp/scrubber.h"

#include <algorithm>

#include "opscope/client/otlp/config.h"
#include "opscope/report/hash.h"
#include "opscope/report/paths.h"
#include "opscope/report/text.h"

namespace opscope::client::otlp {
namespace {

constexpr std::string_view kSeparators = " \t\r\n=,;:'\"`()[]{}<>";

// Calls `visit` with each word and the separators after it.
template <typename Function>
void ForEachWord(std::string_view text, Function visit) {
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of(kSeparators), text.size());
    const size_t next =
        std::min(text.find_first_not_of(kSeparators, end), text.size());
    while (end > 0 && text[end - 1] == '.') --end;
    visit(text.substr(0, end), text.substr(end, next - end));
    text.remove_prefix(next);
  }
}

bool IsCommon(std::string_view word) {
  constexpr std::string_view kCommonWords =
      " all and are bias but can for from has input inputs mask node not only "
      "output outputs shape size tensor than the type value weights with ";
  return word.size() <= 2 ||
         word.find_first_not_of("0123456789.-") == std::string_view::npos ||
         kCommonWords.find(" " + report::Lower(word) + " ") !=
             std::string_view::npos;
}

uint64_t HashOf(std::string_view word) {
  return report::Hasher().Add(word).value();
}

}  // namespace

std::string Scrubber::Clean(std::string_view text) {
  if (words_.empty()) {
    words_.push_back(0);
    for (const auto& graph : model_.subgraphs) {
      for (const auto& tensor : graph->tensors) {
        ForEachWord(tensor->name, [&](std::string_view word, std::string_view) {
          words_.push_back(HashOf(word));
        });
      }
    }
    std::make_heap(words_.begin(), words_.end());
    std::sort_heap(words_.begin(), words_.end());
  }
  std::string clean;
  ForEachWord(report::WithoutPaths(text), [&](std::string_view word,
                                              std::string_view rest) {
    const bool is_tensor =
        std::binary_search(words_.begin(), words_.end(), HashOf(word)) &&
        !IsCommon(word);
    clean += is_tensor ? "<tensor>" : word;
    clean += rest;
  });
  return clean;
}

}  // namespace opscope::client::otlp
