#include "opscope/cli/model_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "opscope/cli/files.h"
#include "opscope/cli/flat_table.h"
#include "opscope/cli/litertlm.h"
#include "opscope/cli/tflite_schema.h"
#include "opscope/runtime/names.h"

namespace opscope::cli {
namespace {

using analysis::Error;
namespace schema = tflite_schema;

void CheckStartOfModel(std::string_view start, const std::string& path) {
  const std::string_view identifier =
      start.size() < 8 ? "" : start.substr(4, 4);
  if (identifier == schema::kIdentifier) return;
  std::string advice = "Give a .tflite or .litertlm file.";
  if (start.empty()) advice = "It is empty.";
  if (identifier == "OPSC") {
    advice = "It is a report: use `opscope report`.";
  } else if (start.rfind("version ", 0) == 0) {
    advice = "It looks like a Git LFS pointer: run `git lfs pull`.";
  }
  throw Error("{} is not a TFLite model. {}", path, advice);
}

ModelFile::Tensor ReadTensor(const FlatTable& table,
                             const std::vector<std::string_view>& buffers) {
  ModelFile::Tensor tensor;
  tensor.shape = table.Numbers<int32_t>(schema::Tensor::kShape);
  const std::vector<int64_t> zero_points =
      table.Table(schema::Tensor::kQuantization)
          .Numbers<int64_t>(schema::Quantization::kZeroPoints);
  if (!zero_points.empty()) tensor.zero_point = zero_points[0];
  const auto buffer = table.Number<uint32_t>(schema::Tensor::kBuffer);
  if (table.Number<int8_t>(schema::Tensor::kType) == schema::kInt32 &&
      buffer < buffers.size() && buffers[buffer].size() == sizeof(int32_t)) {
    std::memcpy(&tensor.scalar.emplace(), buffers[buffer].data(),
                sizeof(int32_t));
  }
  return tensor;
}

ModelFile::Operator ReadOperator(const FlatTable& table,
                                 const std::vector<std::string>& types) {
  ModelFile::Operator read;
  const auto code = table.Number<uint32_t>(schema::Operator::kCodeIndex);
  if (code < types.size()) read.type = types[code];
  read.inputs = table.Numbers<int32_t>(schema::Operator::kInputs);
  read.outputs = table.Numbers<int32_t>(schema::Operator::kOutputs);
  if (read.type == "GATHER")
    read.axis = table.Table(schema::Operator::kOptions)
                    .Number<int32_t>(schema::GatherOptions::kAxis);
  return read;
}

ModelFile::Signature ReadSignature(const FlatTable& table) {
  ModelFile::Signature signature;
  signature.key = table.Bytes(schema::Signature::kKey);
  signature.subgraph = table.Number<uint32_t>(schema::Signature::kSubgraph);
  for (const FlatTable& input : table.Tables(schema::Signature::kInputs)) {
    signature.inputs.emplace(input.Bytes(schema::TensorMap::kName),
                             input.Number<int32_t>(schema::TensorMap::kTensor));
  }
  return signature;
}

}  // namespace

ModelFile::ModelFile(std::string path) : path_(std::move(path)) {
  const std::string start = ReadFileStart(path_, 8, "model");
  is_in_container_ = IsLiteRtLm(start);
  if (!is_in_container_) CheckStartOfModel(start, path_);
  Map();
  if (is_in_container_) model_ = FindLanguageModel(model_, path_);
  CheckStartOfModel(model_, path_);
  Read();
}

const std::string& ModelFile::PathToLoad() const {
  if (!is_in_container_) return path_;
  if (!copy_) copy_.emplace(model_);
  return copy_->path();
}

void ModelFile::Map() {
  const int file = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  const auto size = static_cast<size_t>(lseek(file, 0, SEEK_END));
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int cause = errno;
  close(file);
  if (data == MAP_FAILED)
    throw Error("cannot map the model {}: {}", path_, std::strerror(cause));
  mapping_ = {data, [size](void* start) { munmap(start, size); }};
  model_ = {static_cast<const char*>(data), size};
}

void ModelFile::Read() {
  FlatTable::Buffer file(model_, path_);
  const FlatTable model = file.Root();
  std::vector<std::string> types;
  for (const FlatTable& code : model.Tables(schema::Model::kOperatorCodes)) {
    types.push_back(runtime::BuiltinName(
        std::max<int32_t>(code.Number<int8_t>(schema::OperatorCode::kShortCode),
                          code.Number<int32_t>(schema::OperatorCode::kCode))));
  }
  std::vector<std::string_view> buffers;
  for (const FlatTable& buffer : model.Tables(schema::Model::kBuffers)) {
    const auto offset = buffer.Number<uint64_t>(schema::Buffer::kOffset);
    const auto size = buffer.Number<uint64_t>(schema::Buffer::kSize);
    const bool is_behind = offset > 1;
    file.Check(!is_behind ||
               (offset <= model_.size() && size <= model_.size() - offset));
    buffers.push_back(is_behind ? model_.substr(offset, size)
                                : buffer.Bytes(schema::Buffer::kData));
  }
  for (const FlatTable& table : model.Tables(schema::Model::kSubgraphs)) {
    Subgraph& subgraph = subgraphs_.emplace_back();
    subgraph.name = table.Bytes(schema::Subgraph::kName);
    subgraph.inputs = table.Numbers<int32_t>(schema::Subgraph::kInputs);
    for (const FlatTable& each : table.Tables(schema::Subgraph::kTensors))
      subgraph.tensors.push_back(ReadTensor(each, buffers));
    for (const FlatTable& each : table.Tables(schema::Subgraph::kOperators))
      subgraph.operators.push_back(ReadOperator(each, types));
  }
  for (const FlatTable& each : model.Tables(schema::Model::kSignatures))
    signatures_.push_back(ReadSignature(each));
}

}  // namespace opscope::cli
