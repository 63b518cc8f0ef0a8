// What a .tflite or .litertlm file tells, and the runtime does not.

#ifndef OPSCOPE_CLI_MODEL_FILE_H_
#define OPSCOPE_CLI_MODEL_FILE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/cli/memory_file.h"

namespace opscope::cli {

// Indexes are as the file has them, and may be out of range.
class ModelFile {
 public:
  struct Tensor {
    std::vector<int32_t> shape;
    // Unknown unless it is quantised.
    std::optional<int64_t> zero_point;
    // Unknown unless it is a constant int32 with one element.
    std::optional<int32_t> scalar;
  };
  struct Operator {
    std::string type;
    std::vector<int32_t> inputs;
    std::vector<int32_t> outputs;
    // For GATHER.
    int32_t axis = 0;
  };
  struct Subgraph {
    std::string name;
    std::vector<int32_t> inputs;
    std::vector<Tensor> tensors;
    std::vector<Operator> operators;
  };
  struct Signature {
    std::string key;
    uint32_t subgraph = 0;
    // Tensors, by the signature's names for them.
    std::map<std::string, int32_t> inputs;
  };

  // Throws analysis::Error if it cannot be read, is no model, or fails
  // verification.
  explicit ModelFile(std::string path);

  // As the user gave it.
  const std::string& path() const { return path_; }
  // Of a .tflite file, for a runtime. Valid while this lives.
  const std::string& PathToLoad() const;

  const std::vector<Subgraph>& subgraphs() const { return subgraphs_; }
  const std::vector<Signature>& signatures() const { return signatures_; }

 private:
  void Map();
  void Read();

  const std::string path_;
  std::shared_ptr<void> mapping_;
  std::string_view model_;
  bool is_in_container_ = false;
  mutable std::optional<MemoryFile> copy_;
  std::vector<Subgraph> subgraphs_;
  std::vector<Signature> signatures_;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_MODEL_FILE_H_
