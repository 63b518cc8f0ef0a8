// Writes a TFLite model of one dense layer.

#ifndef OPSCOPE_CLI_DENSE_MODEL_H_
#define OPSCOPE_CLI_DENSE_MODEL_H_

#include <cstdint>
#include <string>

namespace opscope::cli {

// Its input and output are float32.
struct DenseLayer {
  int32_t rows = 0;
  int32_t inputs = 0;
  int32_t outputs = 0;
  // Whether the weights are int8, so that it computes in integers.
  bool is_integer = false;
};

std::string BuildModel(const DenseLayer& layer);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_DENSE_MODEL_H_
