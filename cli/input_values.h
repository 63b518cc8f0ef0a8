// Makes up the bytes of an input. Functions throw analysis::Error.

#ifndef OPSCOPE_CLI_INPUT_VALUES_H_
#define OPSCOPE_CLI_INPUT_VALUES_H_

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "opscope/cli/input_domains.h"

namespace opscope::cli {

inline constexpr size_t kMaxInputBytes = size_t{2} << 30;

struct InputSpec {
  std::string name;
  // As runtime::TypeName spells it.
  std::string type;
  std::vector<int32_t> shape;
  size_t bytes = 0;
};

// A string input, with `text` in each element.
std::string StringsFor(const InputSpec& input, const std::string& text);

// `range` is "VALUE" or "LOW:HIGH".
std::string ValuesInRange(const InputSpec& input, const std::string& range,
                          std::mt19937_64& random);

std::string RandomValues(const InputSpec& input, const Domain& domain,
                         std::mt19937_64& random);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_INPUT_VALUES_H_
