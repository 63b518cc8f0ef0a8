#include "opscope/cli/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <limits>
#include <random>
#include <type_traits>
#include <utility>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/render/format.h"
#include "opscope/cli/files.h"
#include "opscope/cli/npy.h"
#include "opscope/runtime/names.h"

namespace opscope::cli {
namespace {

using analysis::Error;
using analysis::FormatShape;

constexpr size_t kMaxInputBytes = size_t{2} << 30;

std::vector<int32_t> ShapeOf(const runtime::Tensor& tensor) {
  const runtime::Ints dims(tensor.dims);
  return {dims.begin(), dims.end()};
}

// The input that "[INPUT=]VALUE" is for, and its value. Names and paths may
// both hold '=', so each input is tried.
std::pair<size_t, std::string> Resolve(const char* flag,
                                       const std::string& text, size_t position,
                                       const ModelInputs& model) {
  std::vector<std::string> names(model.input_count());
  for (size_t i = 0; i < names.size(); ++i) names[i] = model.InputName(i);
  for (const bool by_name : {true, false}) {
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string prefix = (by_name ? names[i] : std::to_string(i)) + "=";
      if (text.rfind(prefix, 0) == 0) return {i, text.substr(prefix.size())};
    }
  }
  std::error_code absent;
  if (position < names.size() && (text.find('=') == std::string::npos ||
                                  std::filesystem::exists(text, absent))) {
    return {position, text};
  }
  throw Error("{} {}: the model has no such input. It has: {}", flag, text,
              fmt::join(names, ", "));
}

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

// TFLite's layout: a count, each string's offset, the end, then the text.
std::string PackStrings(const std::string& text, int32_t count) {
  std::vector<int32_t> header = {count};
  const size_t start = (count + 2) * sizeof(int32_t);
  for (int32_t i = 0; i <= count; ++i) {
    header.push_back(static_cast<int32_t>(start + i * text.size()));
  }
  std::string bytes(reinterpret_cast<const char*>(header.data()), start);
  for (int32_t i = 0; i < count; ++i) bytes += text;
  return bytes;
}

std::string StringsFor(const runtime::Tensor& tensor, const std::string& text) {
  double count = 1;
  for (const int32_t extent : runtime::Ints(tensor.dims)) count *= extent;
  if ((count + 2) * static_cast<double>(text.size() + 4) >= kMaxInputBytes) {
    throw Error("a string input would pass the limit of 2 GiB");
  }
  return PackStrings(text, static_cast<int32_t>(count));
}

// An array may be flat, or leave out a batch dimension of 1.
bool Fits(const std::vector<int32_t>& array,
          const std::vector<int32_t>& input) {
  return array.size() <= 1 || array == input ||
         (!input.empty() && input[0] == 1 &&
          std::equal(array.begin(), array.end(), input.begin() + 1,
                     input.end()));
}

std::string ReadInput(const std::string& path, size_t input, bool has_shape,
                      ModelInputs& model) {
  std::error_code unsized;
  if (std::filesystem::file_size(path, unsized) > kMaxInputBytes && !unsized) {
    throw Error("{} is larger than the limit of 2 GiB", path);
  }
  std::string bytes = ReadFileStart(path, kMaxInputBytes, "input");
  const std::string type = runtime::TypeName(model.Input(input).type);
  const std::string name = model.InputName(input);
  if (type == "string") return StringsFor(model.Input(input), bytes);
  if (IsNpy(bytes)) {
    Array array = ParseNpy(bytes, path);
    if (array.type != type) {
      throw Error(
          "{} holds {}, but the input {} is {}. Save it with astype('{}').",
          path, array.type, name, type, type);
    }
    if (!has_shape && array.shape.size() == ShapeOf(model.Input(input)).size())
      model.Resize(input, array.shape);
    const std::vector<int32_t> shape = ShapeOf(model.Input(input));
    if (!Fits(array.shape, shape)) {
      throw Error("{} has the shape {}, but the input {} is {}", path,
                  FormatShape(array.shape), name, FormatShape(shape));
    }
    bytes = std::move(array.bytes);
  }
  const runtime::Tensor& tensor = model.Input(input);
  if (bytes.size() != tensor.bytes) {
    throw Error("{} has {} bytes of data, but the input {} ({} {}) takes {}",
                path, bytes.size(), name, type, FormatShape(ShapeOf(tensor)),
                tensor.bytes);
  }
  return bytes;
}

template <typename T, typename Function>
std::string Generate(size_t size, Function next) {
  std::string bytes(size, '\0');
  for (size_t at = 0; at + sizeof(T) <= size; at += sizeof(T)) {
    const auto value = static_cast<T>(next());
    std::memcpy(&bytes[at], &value, sizeof(T));
  }
  return bytes;
}

// Built on the engine's raw output, which is the same in every C++ library.
std::string RandomBytes(const runtime::Tensor& tensor,
                        std::mt19937_64& random) {
  const std::string type = runtime::TypeName(tensor.type);
  const size_t size = tensor.bytes;
  const auto fraction = [&] {
    return static_cast<double>(random() >> 40) / 0x1p24;
  };
  // Wide integers are mostly indexes, sizes, divisors and loop counts.
  const auto small = [&] { return 1 + random() % 3; };
  if (type == "string") return StringsFor(tensor, "opscope");
  if (type == "float32" || type == "complex64")
    return Generate<float>(size, fraction);
  if (type == "float64" || type == "complex128") {
    return Generate<double>(size, fraction);
  }
  if (type == "float16" || type == "bfloat16") {
    return Generate<uint16_t>(size, [&] { return 0x3000 + random() % 0x0c00; });
  }
  if (type == "int32" || type == "uint32")
    return Generate<int32_t>(size, small);
  if (type == "int64" || type == "uint64")
    return Generate<int64_t>(size, small);
  if (type == "bool")
    return Generate<uint8_t>(size, [&] { return random() % 2; });
  return Generate<uint8_t>(size, [&] { return random(); });
}

struct Bounds {
  double low = 0;
  double high = 0;
};

Bounds ParseBounds(const std::string& text) {
  char* end = nullptr;
  Bounds bounds;
  const char* start = text.c_str();
  bounds.low = bounds.high = std::strtod(start, &end);
  if (end != start && *end == ':') {
    start = end + 1;
    bounds.high = std::strtod(start, &end);
  }
  if (end == start || *end != '\0' || !(bounds.low <= bounds.high))
    throw Error("--values {}: give a number, or a range such as 0:255", text);
  return bounds;
}

template <typename T>
std::string ValuesWithin(const std::string& text, const runtime::Tensor& tensor,
                         std::mt19937_64& random) {
  constexpr double kLargestExactInteger = 0x1p53;
  constexpr bool kIsWhole = std::is_integral_v<T>;
  const Bounds bounds = ParseBounds(text);
  for (const double bound : {bounds.low, bounds.high}) {
    if (bound < static_cast<double>(std::numeric_limits<T>::lowest()) ||
        bound > static_cast<double>(std::numeric_limits<T>::max()) ||
        (kIsWhole && (bound != std::floor(bound) ||
                      std::abs(bound) >= kLargestExactInteger))) {
      throw Error("--values {}: the input is {}, which does not hold {}", text,
                  runtime::TypeName(tensor.type), bound);
    }
  }
  return Generate<T>(tensor.bytes, [&] {
    const double fraction = static_cast<double>(random() >> 11) / 0x1p53;
    const double high = bounds.high + (kIsWhole ? 1 : 0);
    const double value = bounds.low * (1 - fraction) + high * fraction;
    return std::clamp(kIsWhole ? std::floor(value) : value, bounds.low,
                      bounds.high);
  });
}

std::string ValuesFor(const std::string& text, const runtime::Tensor& tensor,
                      std::mt19937_64& random) {
  const std::string type = runtime::TypeName(tensor.type);
  if (type == "float32") return ValuesWithin<float>(text, tensor, random);
  if (type == "float64") return ValuesWithin<double>(text, tensor, random);
  if (type == "bool") return ValuesWithin<bool>(text, tensor, random);
  if (type == "int8") return ValuesWithin<int8_t>(text, tensor, random);
  if (type == "uint8") return ValuesWithin<uint8_t>(text, tensor, random);
  if (type == "int16") return ValuesWithin<int16_t>(text, tensor, random);
  if (type == "uint16") return ValuesWithin<uint16_t>(text, tensor, random);
  if (type == "int32") return ValuesWithin<int32_t>(text, tensor, random);
  if (type == "uint32") return ValuesWithin<uint32_t>(text, tensor, random);
  if (type == "int64") return ValuesWithin<int64_t>(text, tensor, random);
  if (type == "uint64") return ValuesWithin<uint64_t>(text, tensor, random);
  throw Error("--values {}: the input is {}; give it a file with --input", text,
              type);
}

}  // namespace

std::vector<std::string> ShapeInputs(const InputOptions& options,
                                     ModelInputs& model) {
  std::vector<bool> has_shape(model.input_count());
  for (size_t i = 0; i < options.shapes.size(); ++i) {
    const auto [input, shape] = Resolve("--shape", options.shapes[i], i, model);
    model.Resize(input, ParseShape(shape));
    has_shape[input] = true;
  }
  std::vector<std::string> inputs(model.input_count());
  for (size_t i = 0; i < options.files.size(); ++i) {
    const auto [input, path] = Resolve("--input", options.files[i], i, model);
    if (!inputs[input].empty()) {
      throw Error("--input {}: that input already has a file",
                  options.files[i]);
    }
    inputs[input] = ReadInput(path, input, has_shape[input], model);
  }
  std::mt19937_64 random(options.seed);
  for (size_t i = 0; i < options.ranges.size(); ++i) {
    const auto [input, text] = Resolve("--values", options.ranges[i], i, model);
    if (!inputs[input].empty()) {
      throw Error("--values {}: that input already has values",
                  options.ranges[i]);
    }
    inputs[input] = ValuesFor(text, model.Input(input), random);
  }
  return inputs;
}

void FillInputs(uint64_t seed, const ModelInputs& model,
                std::vector<std::string>& inputs) {
  std::mt19937_64 random(seed);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].empty()) inputs[i] = RandomBytes(model.Input(i), random);
  }
}

}  // namespace opscope::cli
