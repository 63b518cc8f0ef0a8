#include "opscope/report/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>
#include <vector>

#include "opscope/report/extent.h"
#include "opscope/report/hash.h"
#include "opscope/report/validate.h"

namespace opscope::report {
namespace {

// A FlatBuffer starts with the first two fields. The root's offset skips the
// others, so stock FlatBuffers tools read the file too.
struct Header {
  uint32_t root_offset;
  char identifier[4];
  uint32_t version;
  uint32_t size;
  uint64_t checksum;
};
static_assert(sizeof(Header) == 24 && FLATBUFFERS_LITTLEENDIAN);

constexpr size_t kPrefixBytes = offsetof(Header, version);

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

uint64_t Checksum(std::string_view bytes) {
  const uint64_t seed = HashBytes(bytes.data(), offsetof(Header, checksum), 0);
  bytes.remove_prefix(sizeof(Header));
  return HashBytes(bytes.data(), bytes.size(), seed);
}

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

bool Fail(const char* action, const std::string& path, std::string& error) {
  const int cause = errno;
  error = action + path + ": " + std::generic_category().message(cause);
  return false;
}

bool WriteInPlace(const std::string& path, std::string_view bytes, int mode) {
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
  if (file < 0) return false;
  const bool written = WriteAll(file, bytes);
  return close(file) == 0 && written;
}

}  // namespace

std::string Serialize(const ReportT& report) {
  flatbuffers::FlatBufferBuilder builder;
  FinishReportBuffer(builder, Report::Pack(builder, &report));
  std::string bytes(reinterpret_cast<const char*>(builder.GetBufferPointer()),
                    builder.GetSize());
  bytes.insert(kPrefixBytes, sizeof(Header) - kPrefixBytes, '\0');
  Header header;
  std::memcpy(&header, bytes.data(), sizeof(header));
  header.root_offset += sizeof(Header) - kPrefixBytes;
  header.version = kFormatVersion;
  header.size = static_cast<uint32_t>(bytes.size());
  std::memcpy(bytes.data(), &header, sizeof(header));
  header.checksum = Checksum(bytes);
  std::memcpy(bytes.data(), &header, sizeof(header));
  return bytes;
}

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

bool ReadReport(const std::string& path, ReportT& report, std::string& error) {
  std::string bytes;
  if (!ReadReportBytes(path, bytes)) return Fail("cannot read ", path, error);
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

bool WriteAll(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool WriteFile(const std::string& path, std::string_view bytes,
               std::string& error, int mode) {
  struct stat status = {};
  if (lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    return WriteInPlace(path, bytes, mode) ||
           Fail("cannot write ", path, error);
  }
  static std::atomic<uint32_t> next_id{0};
  // Short, since the final name may already be as long as names can be.
  const std::string partial =
      path.substr(0, path.rfind('/') + 1) + "." + std::to_string(getpid()) +
      "-" + std::to_string(next_id++) + std::string(kPartialExtension);
  if (WriteInPlace(partial, bytes, mode) &&
      std::rename(partial.c_str(), path.c_str()) == 0) {
    return true;
  }
  const int cause = errno;
  unlink(partial.c_str());
  errno = cause;
  return Fail("cannot write ", path, error);
}

}  // namespace opscope::report
