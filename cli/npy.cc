#include "opscope/cli/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {
namespace {

using analysis::Error;

constexpr std::string_view kMagic = "\x93NUMPY";

// The text between `open` and `close` that follows `key` in the header's
// dictionary; empty if there is none.
std::string_view Field(std::string_view header, std::string_view key, char open,
                       char close) {
  const size_t at = header.find(key);
  if (at == std::string_view::npos) return {};
  const size_t start = header.find(open, header.find(':', at));
  if (start == std::string_view::npos) return {};
  return header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

std::string ToRowMajor(std::string_view column_major,
                       const std::vector<int32_t>& shape, size_t item) {
  std::string result(column_major.size(), '\0');
  for (size_t from = 0; from * item < result.size(); ++from) {
    size_t to = 0;
    size_t rest = from;
    for (const int32_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    column_major.copy(&result[to * item], item, from * item);
  }
  return result;
}

}  // namespace

bool IsNpy(std::string_view file) { return file.rfind(kMagic, 0) == 0; }

Array ParseNpy(std::string_view file, const std::string& path) {
  if (file.size() < 12) throw Error("{} is cut short", path);
  const size_t length_bytes = file[kMagic.size()] == 1 ? 2 : 4;
  uint32_t header_size = 0;
  std::memcpy(&header_size, &file[8], length_bytes);
  file.remove_prefix(8 + length_bytes);
  if (file.size() < header_size) throw Error("{} is cut short", path);
  const std::string_view header = file.substr(0, header_size);
  file.remove_prefix(header_size);

  const std::string_view descr = Field(header, "'descr'", '\'', '\'');
  size_t item = 0;
  if (descr.size() >= 3)
    std::from_chars(&descr[2], descr.data() + descr.size(), item);
  const size_t kind = item == 0 ? std::string_view::npos
                                : std::string_view("fiucb").find(descr[1]);
  if (kind == std::string_view::npos || item > 16) {
    throw Error("{} does not hold an array of numbers", path);
  }
  constexpr const char* kKinds[] = {"float", "int", "uint", "complex", "bool"};
  Array array;
  array.type = kKinds[kind] + (descr[1] == 'b' ? "" : std::to_string(item * 8));

  auto expected = static_cast<double>(item);
  const std::string_view shape = Field(header, "'shape'", '(', ')');
  for (size_t at = 0;
       (at = shape.find_first_of("0123456789", at)) < shape.size();) {
    int32_t extent = INT32_MAX;
    at = std::from_chars(&shape[at], shape.data() + shape.size(), extent).ptr -
         shape.data();
    array.shape.push_back(extent);
    expected *= extent;
  }
  if (expected != static_cast<double>(file.size())) {
    throw Error("{} has {} bytes of data, where its header promises {}", path,
                file.size(), expected);
  }
  const bool column_major =
      Field(header, "'fortran_order'", ':', ',').find("True") !=
      std::string::npos;
  array.bytes =
      column_major ? ToRowMajor(file, array.shape, item) : std::string(file);
  if (descr[0] == '>') {
    const size_t word = std::max<size_t>(descr[1] == 'c' ? item / 2 : item, 1);
    for (size_t at = 0; at + word <= array.bytes.size(); at += word) {
      std::reverse(&array.bytes[at], &array.bytes[at] + word);
    }
  }
  return array;
}

}  // namespace opscope::cli
