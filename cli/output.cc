#include "opscope/cli/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <string_view>

#include "opscope/analysis/model/error.h"
#include "opscope/cli/files.h"
#include "opscope/report/text.h"

namespace opscope::cli {
namespace {

// A file is of a kind if `mark` starts between those two offsets.
struct KindOfFile {
  std::string_view format;
  std::string_view extension;
  const char* description;
  std::string_view mark;
  size_t earliest_start;
  size_t latest_start;
};

// Indexed by OutputKind.
constexpr std::array<KindOfFile, 7> kKindsOfFile = {{
    {"", "", "a report", "OPSC", 4, 4},
    // The first packet's sequence and its track's tag, after its own tag and
    // size.
    {"", "", "a trace", "\x50\x01\xe2\x03", 2, 4},
    {"text", ".txt", "a report's text", "\nLatency of ", 1, 8192},
    {"json", ".json", "a report's JSON",
     "{\n  \"schema_version\": 1,\n  \"start_unix_ns\"", 0, 0},
    {"csv", ".csv", "a report's CSV", "model,fingerprint,kind,", 0, 0},
    {"html", ".html", "a page", " - opscope</title>", 1, 8192},
    {"model-explorer", ".json", "an overlay", "\"gradient\": [", 1, 8192},
}};

void CheckWritable(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (fs::is_directory(path, absent))
    throw analysis::Error("cannot write {}: it is a folder", path);
  const fs::path target = fs::exists(path, absent)
                              ? fs::path(path)
                              : fs::absolute(path).parent_path();
  if (access(target.c_str(), W_OK) != 0)
    throw analysis::Error("cannot write {}: {}", path, std::strerror(errno));
}

}  // namespace

std::optional<std::string> FormatOfName(const std::string& path,
                                        const std::string& format) {
  std::string extension =
      report::Lower(std::filesystem::path(path).extension().string());
  if (extension == ".htm") extension = ".html";
  std::optional<std::string> found;
  for (const KindOfFile& kind : kKindsOfFile) {
    if (!extension.empty() && kind.extension == extension &&
        (!found || kind.format == format)) {
      found = kind.format;
    }
  }
  return found;
}

OutputKind KindOfFormat(const std::string& format) {
  return static_cast<OutputKind>(
      std::find_if(
          kKindsOfFile.begin(), kKindsOfFile.end(),
          [&](const KindOfFile& kind) { return kind.format == format; }) -
      kKindsOfFile.begin());
}

void CheckOutput(const std::string& path, OutputKind kind) {
  CheckWritable(path);
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return;
  const KindOfFile& own = kKindsOfFile[static_cast<size_t>(kind)];
  const std::string start =
      ReadFileStart(path, own.latest_start + own.mark.size(), "output");
  if (start.empty() ||
      start.find(own.mark, own.earliest_start) != std::string::npos)
    return;
  const std::string identifier =
      start.substr(std::min<size_t>(start.size(), 4), 4);
  const std::string victim =
      identifier == "TFL3" ? "the model of that name"
      : identifier == "OPSC"
          ? "a report"
          : fmt::format("a file that is not {} from opscope", own.description);
  throw analysis::Error(
      "-o {} would overwrite {}. Give another name, or remove it first.", path,
      victim);
}

}  // namespace opscope::cli
