#include "opscope/report/read.h"

#include <sys/stat.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "opscope/report/extent.h"
#include "opscope/report/validate.h"
#include "opscope/report/write.h"

namespace opscope::report {
namespace {

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

bool HasIdentifier(std::string_view bytes) {
  return bytes.size() >= kPrefixBytes &&
         ReportBufferHasIdentifier(bytes.data());
}

// Reads up to `limit` more bytes into `bytes`; false on an error.
bool ReadMore(std::FILE* file, size_t limit, std::string& bytes) {
  constexpr size_t kChunkBytes = size_t{64} << 10;
  while (limit > 0 && std::feof(file) == 0) {
    const size_t had = bytes.size();
    bytes.resize(had + std::min(limit, kChunkBytes));
    const size_t got = std::fread(&bytes[had], 1, bytes.size() - had, file);
    bytes.resize(had + got);
    if (std::ferror(file) != 0) return false;
    limit -= got;
  }
  return true;
}

std::string CheckFrame(std::string_view bytes) {
  if (bytes.empty()) return "is empty";
  if (bytes.size() < kPrefixBytes) return "is cut short, or is not a report";
  if (!HasIdentifier(bytes)) {
    return bytes.substr(4, 4) == "TFL3"
               ? "is a TFLite model, not an opscope report"
               : "is not an opscope report";
  }
  if (bytes.size() < sizeof(Header)) return "is cut short inside its header";
  Header header;
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.size > kMaxReportBytes) {
    return "is damaged, or larger than the limit of 256 MiB";
  }
  if (bytes.size() < header.size) {
    return "is cut short: it has " + std::to_string(bytes.size()) + " of " +
           std::to_string(header.size) + " bytes";
  }
  if (bytes.size() > header.size) return "is damaged: bytes follow its end";
  if (Checksum(bytes) != header.checksum) {
    return "is damaged: its checksum does not match";
  }
  if (header.version != kFormatVersion) {
    return "has format version " + std::to_string(header.version) +
           ", and this opscope reads " + std::to_string(kFormatVersion) +
           ": upgrade opscope";
  }
  return "";
}

// The root of `bytes`, which it copies to `aligned`; null if they are unsound.
const Report* Verify(std::string_view bytes, std::vector<uint64_t>& aligned,
                     std::string& error) {
  error = CheckFrame(bytes);
  if (!error.empty()) return nullptr;
  aligned.resize(bytes.size() / sizeof(uint64_t) + 1);
  std::memcpy(aligned.data(), bytes.data(), bytes.size());
  const auto* data = reinterpret_cast<const uint8_t*>(aligned.data());
  constexpr flatbuffers::uoffset_t kMaxDepth = 16;
  const auto max_tables = static_cast<flatbuffers::uoffset_t>(bytes.size() / 8);
  flatbuffers::Verifier verifier(data, bytes.size(), kMaxDepth, max_tables);
  if (VerifyReportBuffer(verifier) && HasSoundVectors(data, bytes.size()))
    return GetReport(data);
  error = "is damaged: its structure is invalid";
  return nullptr;
}

// Reading stops just past the stated size, so a huge file is refused quickly.
// On failure, `errno` says why.
bool ReadReportBytes(const std::string& path, std::string& bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (file == nullptr || !ReadMore(file.get(), sizeof(Header), bytes))
    return false;
  if (bytes.size() < sizeof(Header) || !HasIdentifier(bytes)) return true;
  Header header;
  std::memcpy(&header, bytes.data(), sizeof(header));
  return header.size > kMaxReportBytes ||
         ReadMore(file.get(), header.size, bytes);
}

}  // namespace

bool Parse(std::string_view bytes, ReportT& report, std::string& error) {
  std::vector<uint64_t> aligned;
  const Report* root = Verify(bytes, aligned, error);
  if (root == nullptr) return false;
  report = ReportT();
  root->UnPackTo(&report);
  if (const char* problem = FindInconsistency(report)) {
    error = std::string("is damaged: ") + problem;
    return false;
  }
  return true;
}

ReportT Unpack(const std::string& bytes) {
  ReportT report;
  GetReport(bytes.data())->UnPackTo(&report);
  return report;
}

ReportT CopyOf(const ReportT& report) { return Unpack(Serialize(report)); }

bool ReadReport(const std::string& path, ReportT& report, std::string& error) {
  std::string bytes;
  if (!ReadReportBytes(path, bytes))
    return FailWithErrno("cannot read ", path, error);
  if (Parse(bytes, report, error)) return true;
  error = path + " " + error;
  return false;
}

std::vector<Snapshot> ReadSnapshots(const std::string& path) {
  std::string bytes;
  std::string error;
  std::vector<uint64_t> aligned;
  const Report* root =
      ReadReportBytes(path, bytes) ? Verify(bytes, aligned, error) : nullptr;
  std::vector<Snapshot> found;
  if (root == nullptr) return found;
  const auto add_from = [&](const auto* owners) {
    if (owners == nullptr) return;
    for (const auto* owner : *owners) {
      if (owner->snapshots() == nullptr) continue;
      for (const Snapshot* each : *owner->snapshots()) found.push_back(*each);
    }
  };
  add_from(root->models());
  add_from(root->pipelines());
  return found;
}

bool HasReportIdentifier(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  std::string bytes;
  return file != nullptr && ReadMore(file.get(), kPrefixBytes, bytes) &&
         HasIdentifier(bytes);
}

bool IsFreeForReport(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
         status.st_size == 0 || HasReportIdentifier(path);
}

}  // namespace opscope::report
