// What a model is fed.

#ifndef OPSCOPE_CLI_INPUTS_H_
#define OPSCOPE_CLI_INPUTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "opscope/cli/input_values.h"

namespace opscope::cli {

struct InputOptions {
  // Each is "[INPUT=]FILE" or "[INPUT=]1x2x3". INPUT is a name or a number;
  // without it, they go to the inputs in order.
  std::vector<std::string> files;
  std::vector<std::string> shapes;
  // Each is "[INPUT=]VALUE" or "[INPUT=]LOW:HIGH".
  std::vector<std::string> ranges;
  uint64_t seed = 1;
};

class ModelInputs {
 public:
  virtual size_t input_count() const = 0;
  virtual InputSpec DescribeInput(size_t input) const = 0;
  virtual void Resize(size_t input, const std::vector<int32_t>& shape) = 0;

  std::vector<std::string> InputNames() const;

 protected:
  ~ModelInputs() = default;
};

// Resizes the model's inputs, and reads the files. The result has an entry
// for each input, empty where no file or range was given. Throws
// analysis::Error.
std::vector<std::string> ShapeInputs(const InputOptions& options,
                                     ModelInputs& model);

// Gives seeded random values to the empty entries. `domains` is by input, or
// empty. Throws analysis::Error.
void FillInputs(uint64_t seed, const ModelInputs& model,
                const std::vector<Domain>& domains,
                std::vector<std::string>& inputs);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_INPUTS_H_
