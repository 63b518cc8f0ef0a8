#include "opscope/cli/dense_model.h"

#include <functional>
#include <utility>
#include <vector>

#include "opscope/cli/flat_table.h"
#include "opscope/cli/tflite_schema.h"

namespace opscope::cli {
namespace {

namespace schema = tflite_schema;

class DenseModelBuilder {
 public:
  std::string Build(const DenseLayer& layer) && {
    const size_t count = size_t{1} * layer.inputs * layer.outputs;
    // As bytes, this is a small integer or part of a small float.
    constexpr uint8_t kWeightByte = 0x3c;
    const std::vector<uint8_t> weights(
        count * (layer.is_integer ? 1 : sizeof(float)), kWeightByte);
    const Part no_data = Table({});
    builder_.ForceVectorAlignment(weights.size(), 1, 16);
    const Part data = Table({{schema::Buffer::kData, List(weights)}});
    const Part subgraph =
        Table({{schema::Subgraph::kTensors,
                List<Part>({Activations(layer.rows, layer.inputs, "in"),
                            Weights(layer),
                            Activations(layer.rows, layer.outputs, "out")})},
               {schema::Subgraph::kInputs, List<int32_t>({0})},
               {schema::Subgraph::kOutputs, List<int32_t>({2})},
               {schema::Subgraph::kOperators, List<Part>({Operator()})}});
    const Part code = Table({}, [&] {
      Add<int8_t>(schema::OperatorCode::kShortCode, schema::kFullyConnected);
      Add<int32_t>(schema::OperatorCode::kCode, schema::kFullyConnected);
    });
    const Part model =
        Table({{schema::Model::kOperatorCodes, List<Part>({code})},
               {schema::Model::kSubgraphs, List<Part>({subgraph})},
               {schema::Model::kBuffers, List<Part>({no_data, data})}},
              [&] { Add(schema::Model::kVersion, schema::kSchemaVersion); });
    builder_.Finish(model, schema::kIdentifier);
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()),
            builder_.GetSize()};
  }

 private:
  using Part = flatbuffers::Offset<void>;

  template <typename T>
  Part List(const std::vector<T>& elements) {
    return builder_.CreateVector(elements).Union();
  }

  template <typename T>
  void Add(int field, T number) {
    builder_.AddElement<T>(FlatTable::SlotOf(field), number, 0);
  }

  // `add_numbers` may call Add.
  Part Table(
      const std::vector<std::pair<int, Part>>& parts,
      const std::function<void()>& add_numbers = [] {}) {
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (const auto& [field, part] : parts)
      builder_.AddOffset(FlatTable::SlotOf(field), part);
    add_numbers();
    return builder_.EndTable(start);
  }

  Part Activations(int32_t rows, int32_t columns, const char* name) {
    return Table(
        {{schema::Tensor::kShape, List<int32_t>({rows, columns})},
         {schema::Tensor::kName, builder_.CreateString(name).Union()}});
  }

  Part Weights(const DenseLayer& layer) {
    const Part quantization =
        !layer.is_integer
            ? Part()
            : Table({{schema::Quantization::kScales,
                      List(std::vector(layer.outputs, 0.01F))},
                     {schema::Quantization::kZeroPoints,
                      List(std::vector<int64_t>(layer.outputs))}});
    return Table(
        {{schema::Tensor::kShape, List<int32_t>({layer.outputs, layer.inputs})},
         {schema::Tensor::kQuantization, quantization}},
        [&] {
          Add(schema::Tensor::kType,
              layer.is_integer ? schema::kInt8 : schema::kFloat32);
          Add<uint32_t>(schema::Tensor::kBuffer, 1);
        });
  }

  Part Operator() {
    return Table({{schema::Operator::kInputs, List<int32_t>({0, 1, -1})},
                  {schema::Operator::kOutputs, List<int32_t>({2})},
                  {schema::Operator::kOptions, Table({})}},
                 [&] {
                   Add(schema::Operator::kOptionsType,
                       schema::kFullyConnectedOptions);
                 });
  }

  flatbuffers::FlatBufferBuilder builder_;
};

}  // namespace

std::string BuildModel(const DenseLayer& layer) {
  return DenseModelBuilder().Build(layer);
}

}  // namespace opscope::cli
