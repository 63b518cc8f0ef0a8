#include "opscope/cli/input_values.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {
namespace {

using analysis::Error;

// Calls `visit` with a zero of the type. Nothing for a type that C++ lacks.
template <typename Visitor>
std::optional<std::string> WithType(const std::string& type, Visitor visit) {
  if (type == "float32") return visit(float{});
  if (type == "float64") return visit(double{});
  if (type == "bool") return visit(bool{});
  if (type == "int8") return visit(int8_t{});
  if (type == "uint8") return visit(uint8_t{});
  if (type == "int16") return visit(int16_t{});
  if (type == "uint16") return visit(uint16_t{});
  if (type == "int32") return visit(int32_t{});
  if (type == "uint32") return visit(uint32_t{});
  if (type == "int64") return visit(int64_t{});
  if (type == "uint64") return visit(uint64_t{});
  return std::nullopt;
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

struct Bounds {
  double low = 0;
  double high = 0;
};

// What T holds, and a double holds exactly.
template <typename T>
Bounds LimitsOf() {
  constexpr double kLargestExactInteger = 0x1p53 - 1;
  const double most = std::is_integral_v<T> ? kLargestExactInteger : HUGE_VAL;
  return {
      std::max(static_cast<double>(std::numeric_limits<T>::lowest()), -most),
      std::min(static_cast<double>(std::numeric_limits<T>::max()), most)};
}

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

// Built on the engine's raw output, which is the same in every C++ library.
template <typename T>
std::string ValuesWithin(Bounds bounds, size_t size, std::mt19937_64& random) {
  constexpr bool kIsWhole = std::is_integral_v<T>;
  return Generate<T>(size, [&] {
    const double fraction = static_cast<double>(random() >> 11) / 0x1p53;
    const double high = bounds.high + (kIsWhole ? 1 : 0);
    const double value = bounds.low * (1 - fraction) + high * fraction;
    return std::clamp(kIsWhole ? std::floor(value) : value, bounds.low,
                      bounds.high);
  });
}

template <typename T>
Bounds BoundsIn(const Domain& domain) {
  Bounds bounds = LimitsOf<T>();
  if (domain.choices) {
    bounds = {0,
              std::min(static_cast<double>(*domain.choices - 1), bounds.high)};
  } else if (std::is_floating_point_v<T>) {
    bounds = {0, 1};
  } else if (sizeof(T) >= sizeof(int32_t)) {
    bounds = {1,
              3};  // They are mostly indexes, sizes, divisors and loop counts.
  } else if (domain.above) {
    bounds.low = std::clamp(static_cast<double>(*domain.above) + 1, bounds.low,
                            bounds.high);
  }
  return bounds;
}

}  // namespace

// TFLite's layout: a count, each string's offset, the end, then the text.
std::string StringsFor(const InputSpec& input, const std::string& text) {
  double elements = 1;
  for (const int32_t extent : input.shape) elements *= extent;
  if ((elements + 2) * static_cast<double>(text.size() + 4) >= kMaxInputBytes)
    throw Error("a string input would pass the limit of 2 GiB");
  const auto count = static_cast<int32_t>(elements);
  std::vector<int32_t> header = {count};
  const size_t start = (count + 2) * sizeof(int32_t);
  for (int32_t i = 0; i <= count; ++i)
    header.push_back(static_cast<int32_t>(start + i * text.size()));
  std::string bytes(reinterpret_cast<const char*>(header.data()), start);
  for (int32_t i = 0; i < count; ++i) bytes += text;
  return bytes;
}

std::string ValuesInRange(const InputSpec& input, const std::string& range,
                          std::mt19937_64& random) {
  const Bounds bounds = ParseBounds(range);
  std::optional<std::string> bytes = WithType(input.type, [&](auto zero) {
    using T = decltype(zero);
    for (const double bound : {bounds.low, bounds.high}) {
      if (bound < LimitsOf<T>().low || bound > LimitsOf<T>().high ||
          (std::is_integral_v<T> && bound != std::floor(bound))) {
        throw Error("--values {}: the input is {}, which does not hold {}",
                    range, input.type, bound);
      }
    }
    return ValuesWithin<T>(bounds, input.bytes, random);
  });
  if (!bytes)
    throw Error("--values {}: the input is {}; give it a file with --input",
                range, input.type);
  return *std::move(bytes);
}

std::string RandomValues(const InputSpec& input, const Domain& domain,
                         std::mt19937_64& random) {
  if (input.type == "string") return StringsFor(input, "opscope");
  if (input.type == "float16" || input.type == "bfloat16")
    return Generate<uint16_t>(input.bytes,
                              [&] { return 0x3000 + random() % 0x0c00; });
  const auto fill = [&](auto zero) {
    using T = decltype(zero);
    if (domain.values.size() * sizeof(T) != input.bytes)
      return ValuesWithin<T>(BoundsIn<T>(domain), input.bytes, random);
    return Generate<T>(input.bytes, [next = domain.values.begin()]() mutable {
      return *next++;
    });
  };
  if (input.type == "complex64") return fill(float{});
  if (input.type == "complex128") return fill(double{});
  std::optional<std::string> bytes = WithType(input.type, fill);
  return bytes ? *std::move(bytes) : fill(uint8_t{});
}

}  // namespace opscope::cli
