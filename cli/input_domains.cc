#include "opscope/cli/input_domains.h"

#include <algorithm>
#include <initializer_list>
#include <set>
#include <string_view>

namespace opscope::cli {
namespace {

bool IsOneOf(std::string_view type,
             std::initializer_list<std::string_view> types) {
  return std::find(types.begin(), types.end(), type) != types.end();
}

// Whether the values of that input reach the outputs.
bool PassesOn(const std::string& type, size_t input) {
  return IsOneOf(type, {"CONCATENATION", "PACK"}) ||
         (input == 0 &&
          IsOneOf(type, {"BROADCAST_TO", "CAST", "DEQUANTIZE", "EXPAND_DIMS",
                         "GATHER", "QUANTIZE", "RESHAPE", "SLICE", "SQUEEZE",
                         "STRIDED_SLICE", "TILE", "TRANSPOSE", "UNPACK"}));
}

class DomainFinder {
 public:
  explicit DomainFinder(const ModelFile::Subgraph& graph) : graph_(graph) {}

  Domain Find(int32_t input) const {
    Domain domain;
    // Operators come in an order in which they can run.
    std::set<int32_t> copies = {input};
    for (const ModelFile::Operator& user : graph_.operators) {
      for (size_t i = 0; i < user.inputs.size(); ++i) {
        if (copies.count(user.inputs[i]) == 0) continue;
        if (PassesOn(user.type, i))
          copies.insert(user.outputs.begin(), user.outputs.end());
        if (const auto choices = ChoicesOf(user, i); choices > 0)
          domain.choices = std::min(choices, domain.choices.value_or(choices));
        if (IsOneOf(user.type, {"LOG", "RSQRT", "SQRT"}) ||
            (user.type == "DIV" && i == 1))
          domain.above = TensorAt({input}, 0).zero_point;
        if (user.inputs[i] == input && IsShape(user.type, i))
          domain.values = ShapeGivenTo(user);
      }
    }
    return domain;
  }

 private:
  static bool IsShape(const std::string& type, size_t input) {
    return input == 0
               ? type == "TRANSPOSE_CONV"
               : input == 1 && IsOneOf(type, {"BROADCAST_TO", "RESHAPE"});
  }

  const ModelFile::Tensor& TensorAt(const std::vector<int32_t>& tensors,
                                    size_t position) const {
    const bool exists =
        position < tensors.size() &&
        static_cast<size_t>(tensors[position]) < graph_.tensors.size();
    return exists ? graph_.tensors[tensors[position]] : absent_;
  }

  // Converters declare the result of a shape that they do not know as all ones,
  // which no reshape can have.
  std::vector<int32_t> ShapeGivenTo(const ModelFile::Operator& user) const {
    std::vector<int32_t> shape = TensorAt(user.outputs, 0).shape;
    if (user.type == "RESHAPE" && !shape.empty() &&
        std::count(shape.begin(), shape.end(), 1) ==
            static_cast<ptrdiff_t>(shape.size())) {
      shape.back() = -1;
    }
    return shape;
  }

  // 0 unless that input holds indexes.
  int64_t ChoicesOf(const ModelFile::Operator& user, size_t input) const {
    const auto extent = [&](size_t of_input, int64_t axis) -> int64_t {
      const std::vector<int32_t>& shape = TensorAt(user.inputs, of_input).shape;
      if (axis < 0) axis += static_cast<int64_t>(shape.size());
      return static_cast<uint64_t>(axis) < shape.size() ? shape[axis] : 0;
    };
    if (user.type == "EMBEDDING_LOOKUP" && input == 0) return extent(1, 0);
    if (user.type == "ONE_HOT" && input == 0)
      return TensorAt(user.inputs, 1).scalar.value_or(0);
    if (input != 1) return 0;
    if (user.type == "GATHER") return extent(0, user.axis);
    // They must be sorted, and start at 0.
    if (user.type == "SEGMENT_SUM") return 1;
    if (user.type.rfind("UNSORTED_SEGMENT", 0) == 0)
      return TensorAt(user.inputs, 2).scalar.value_or(0);
    if (user.type != "GATHER_ND") return 0;
    int64_t least = extent(0, 0);
    for (int64_t axis = 1; axis < extent(1, -1) && least > 0; ++axis)
      least = std::min(least, extent(0, axis));
    return least;
  }

  const ModelFile::Subgraph& graph_;
  const ModelFile::Tensor absent_;
};

}  // namespace

std::vector<Domain> DomainsOf(const ModelFile& file,
                              const std::string& signature,
                              const std::vector<std::string>& names) {
  std::vector<Domain> domains(names.size());
  const auto found =
      std::find_if(file.signatures().begin(), file.signatures().end(),
                   [&](const auto& each) { return each.key == signature; });
  const bool is_signature = found != file.signatures().end();
  const size_t subgraph = is_signature ? found->subgraph : 0;
  if (subgraph >= file.subgraphs().size()) return domains;
  const ModelFile::Subgraph& graph = file.subgraphs()[subgraph];
  const DomainFinder finder(graph);
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_signature ? found->inputs.count(names[i]) > 0
                     : i < graph.inputs.size())
      domains[i] = finder.Find(is_signature ? found->inputs.at(names[i])
                                            : graph.inputs[i]);
  }
  return domains;
}

}  // namespace opscope::cli
