// The parts of TFLite's schema that the command uses. Fields are numbered as
// for FlatTable.

#ifndef OPSCOPE_CLI_TFLITE_SCHEMA_H_
#define OPSCOPE_CLI_TFLITE_SCHEMA_H_

#include <cstdint>

namespace opscope::cli::tflite_schema {

inline constexpr char kIdentifier[] = "TFL3";
inline constexpr uint32_t kSchemaVersion = 3;

struct Model {
  enum : uint8_t {
    kVersion = 0,
    kOperatorCodes = 1,
    kSubgraphs = 2,
    kBuffers = 4,
    kSignatures = 7
  };
};
struct OperatorCode {
  enum : uint8_t { kShortCode = 0, kCode = 3 };
};
struct Subgraph {
  enum : uint8_t { kTensors, kInputs, kOutputs, kOperators, kName };
};
struct Tensor {
  enum : uint8_t { kShape, kType, kBuffer, kName, kQuantization };
};
struct Quantization {
  enum : uint8_t { kScales = 2, kZeroPoints = 3 };
};
struct Operator {
  enum : uint8_t { kCodeIndex, kInputs, kOutputs, kOptionsType, kOptions };
};
struct GatherOptions {
  enum : uint8_t { kAxis };
};
struct Buffer {
  enum : uint8_t { kData, kOffset, kSize };
};
struct Signature {
  enum : uint8_t { kInputs = 0, kKey = 2, kSubgraph = 4 };
};
struct TensorMap {
  enum : uint8_t { kName, kTensor };
};

// Tensors' types, an operator's code, and the type of its options.
inline constexpr int8_t kFloat32 = 0;
inline constexpr int8_t kInt32 = 2;
inline constexpr int8_t kInt8 = 9;
inline constexpr int8_t kFullyConnected = 9;
inline constexpr uint8_t kFullyConnectedOptions = 8;

}  // namespace opscope::cli::tflite_schema

#endif  // OPSCOPE_CLI_TFLITE_SCHEMA_H_
