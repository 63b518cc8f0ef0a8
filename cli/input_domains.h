// The values that a model's graph allows for its inputs.

#ifndef OPSCOPE_CLI_INPUT_DOMAINS_H_
#define OPSCOPE_CLI_INPUT_DOMAINS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opscope/cli/model_file.h"

namespace opscope::cli {

// In an input's stored numbers, so before dequantising.
struct Domain {
  // For indexes: how many things they choose from.
  std::optional<int64_t> choices;
  // For a quantised input that must be positive: its zero point.
  std::optional<int64_t> above;
  // For a shape: the one that the model declares for the result.
  std::vector<int32_t> values;
};

// One for each of `names`, which are the inputs of `signature`, or if the file
// has no such signature, those of the primary subgraph in order.
std::vector<Domain> DomainsOf(const ModelFile& file,
                              const std::string& signature,
                              const std::vector<std::string>& names);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_INPUT_DOMAINS_H_
