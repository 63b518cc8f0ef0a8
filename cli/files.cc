#include "opscope/cli/files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/render/format.h"
#include "opscope/report/write.h"

namespace opscope::cli {

using analysis::Error;

std::string ReadFileStart(const std::string& path, size_t limit,
                          const char* role) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 65536> chunk;
  while (file && bytes.size() < limit) {
    file.read(chunk.data(), static_cast<std::streamsize>(
                                std::min(chunk.size(), limit - bytes.size())));
    bytes.append(chunk.data(), file.gcount());
  }
  if (!file && !file.eof()) {
    throw Error("cannot read the {} {}: {}. Check the path.", role, path,
                std::strerror(errno));
  }
  return bytes;
}

void WriteFile(const std::string& path, std::string_view bytes) {
  std::string error;
  if (!report::WriteFile(path, bytes, error)) throw Error("{}", error);
}

void Print(std::string_view data) {
  if (std::fwrite(data.data(), 1, data.size(), stdout) != data.size() ||
      std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

void Say(std::string_view message) {
  std::fprintf(stderr, "opscope: %s\n", analysis::Printable(message).c_str());
}

}  // namespace opscope::cli
