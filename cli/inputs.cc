#include "opscope/cli/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <random>
#include <utility>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/render/format.h"
#include "opscope/cli/files.h"
#include "opscope/cli/npz.h"

namespace opscope::cli {
namespace {

using analysis::Error;
using analysis::FormatShape;

std::vector<int32_t> ParseShape(const std::string& text) {
  std::vector<int32_t> shape;
  double elements = 1;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data();; ++at) {
    int32_t extent = 0;
    at = std::from_chars(at, end, extent).ptr;
    if (extent <= 0 || (at != end && *at != 'x' && *at != ',')) {
      throw Error("--shape {}: give positive sizes, as in 1x128x128x3", text);
    }
    shape.push_back(extent);
    elements *= extent;
    if (elements > kMaxInputBytes) {
      throw Error("--shape {}: more than the limit of 2^31 elements", text);
    }
    if (at == end) return shape;
  }
}

// An array may be flat, or leave out a batch dimension of 1.
bool Fits(const std::vector<int32_t>& array,
          const std::vector<int32_t>& input) {
  return array.size() <= 1 || array == input ||
         (!input.empty() && input[0] == 1 &&
          std::equal(array.begin(), array.end(), input.begin() + 1,
                     input.end()));
}

class InputShaper {
 public:
  explicit InputShaper(ModelInputs& model)
      : model_(model),
        names_(model.InputNames()),
        has_shape_(names_.size()),
        inputs_(names_.size()) {}

  // In each of these, `position` is the input unless `text` names another.
  void AddShape(const std::string& text, size_t position) {
    const Choice choice = Choose("--shape", text, position);
    model_.Resize(choice.input, ParseShape(choice.value));
    has_shape_[choice.input] = true;
  }

  void AddFile(const std::string& text, size_t position) {
    const Choice choice = Choose("--input", text, position);
    const std::string& path = choice.value;
    std::error_code unsized;
    if (std::filesystem::file_size(path, unsized) > kMaxInputBytes && !unsized)
      throw Error("{} is larger than the limit of 2 GiB", path);
    std::string bytes = ReadFileStart(path, kMaxInputBytes, "input");
    const InputSpec spec = model_.DescribeInput(choice.input);
    // Raw values may start like an archive by chance.
    if (IsNpz(bytes) && bytes.size() != spec.bytes)
      return AddArchive(choice, bytes);
    if (spec.type == "string")
      return Set(choice.input, StringsFor(spec, bytes), path);
    if (IsNpy(bytes))
      return SetArray(choice.input, ParseNpy(bytes, path), path);
    SetRaw(choice.input, std::move(bytes), path);
  }

  void AddRange(const std::string& text, size_t position,
                std::mt19937_64& random) {
    const Choice choice = Choose("--values", text, position);
    Set(choice.input,
        ValuesInRange(model_.DescribeInput(choice.input), choice.value, random),
        "--values " + text);
  }

  std::vector<std::string> Finish() && { return std::move(inputs_); }

 private:
  struct Choice {
    size_t input;
    std::string value;
    bool is_named;
  };

  // Names and paths may both hold '=', so each input is tried.
  Choice Choose(const char* flag, const std::string& text,
                size_t position) const {
    for (const bool by_name : {true, false}) {
      for (size_t i = 0; i < names_.size(); ++i) {
        const std::string prefix =
            (by_name ? names_[i] : std::to_string(i)) + "=";
        if (text.rfind(prefix, 0) == 0)
          return {i, text.substr(prefix.size()), true};
      }
    }
    std::error_code absent;
    if (position < names_.size() && (text.find('=') == std::string::npos ||
                                     std::filesystem::exists(text, absent)))
      return {position, text, false};
    ThrowNoSuchInput(fmt::format("{} {}", flag, text));
  }

  [[noreturn]] void ThrowNoSuchInput(const std::string& what) const {
    throw Error("{}: the model has no such input. It has: {}", what,
                fmt::join(names_, ", "));
  }

  // By its name, which NumPy makes "arr_N" for an array that was given none.
  size_t InputOfArray(const std::string& name) const {
    size_t input =
        std::find(names_.begin(), names_.end(), name) - names_.begin();
    for (size_t i = 0; input == names_.size() && i < names_.size(); ++i) {
      if (name == fmt::format("arr_{}", i)) input = i;
    }
    return input;
  }

  void AddArchive(const Choice& choice, std::string_view bytes) {
    const std::string& path = choice.value;
    std::vector<NamedArray> arrays = ParseNpz(bytes, path, kMaxInputBytes);
    for (auto& [name, array] : arrays) {
      const std::string where = fmt::format("{} in {}", name, path);
      size_t input = InputOfArray(name);
      if (arrays.size() == 1 &&
          (choice.is_named || names_.size() == 1 || name == "arr_0"))
        input = choice.input;
      if (choice.is_named && input != choice.input) continue;
      if (input == names_.size()) ThrowNoSuchInput(where);
      SetArray(input, std::move(array), where);
    }
    if (choice.is_named && inputs_[choice.input].empty())
      throw Error("{} has no array named {}", path, names_[choice.input]);
  }

  void SetArray(size_t input, Array array, const std::string& source) {
    const InputSpec spec = model_.DescribeInput(input);
    if (array.type != spec.type) {
      throw Error(
          "{} holds {}, but the input {} is {}. Save it with astype('{}').",
          source, array.type, spec.name, spec.type, spec.type);
    }
    if (!has_shape_[input] && array.shape.size() == spec.shape.size()) {
      model_.Resize(input, array.shape);
    } else if (!Fits(array.shape, spec.shape)) {
      throw Error("{} has the shape {}, but the input {} is {}", source,
                  FormatShape(array.shape), spec.name, FormatShape(spec.shape));
    }
    SetRaw(input, std::move(array.bytes), source);
  }

  void SetRaw(size_t input, std::string bytes, const std::string& source) {
    const InputSpec spec = model_.DescribeInput(input);
    if (bytes.size() != spec.bytes) {
      throw Error("{} has {} bytes of data, but the input {} ({} {}) takes {}",
                  source, bytes.size(), spec.name, spec.type,
                  FormatShape(spec.shape), spec.bytes);
    }
    Set(input, std::move(bytes), source);
  }

  void Set(size_t input, std::string bytes, const std::string& source) {
    if (!inputs_[input].empty())
      throw Error("{}: the input {} already has values", source, names_[input]);
    inputs_[input] = std::move(bytes);
  }

  ModelInputs& model_;
  const std::vector<std::string> names_;
  // These two are by input.
  std::vector<bool> has_shape_;
  std::vector<std::string> inputs_;
};

}  // namespace

std::vector<std::string> ModelInputs::InputNames() const {
  std::vector<std::string> names(input_count());
  for (size_t i = 0; i < names.size(); ++i) names[i] = DescribeInput(i).name;
  return names;
}

std::vector<std::string> ShapeInputs(const InputOptions& options,
                                     ModelInputs& model) {
  InputShaper shaper(model);
  for (size_t i = 0; i < options.shapes.size(); ++i)
    shaper.AddShape(options.shapes[i], i);
  for (size_t i = 0; i < options.files.size(); ++i)
    shaper.AddFile(options.files[i], i);
  std::mt19937_64 random(options.seed);
  for (size_t i = 0; i < options.ranges.size(); ++i)
    shaper.AddRange(options.ranges[i], i, random);
  return std::move(shaper).Finish();
}

void FillInputs(uint64_t seed, const ModelInputs& model,
                const std::vector<Domain>& domains,
                std::vector<std::string>& inputs) {
  std::mt19937_64 random(seed);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].empty())
      inputs[i] = RandomValues(model.DescribeInput(i),
                               domains.empty() ? Domain() : domains[i], random);
  }
}

}  // namespace opscope::cli
