#include "opscope/report/write.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace opscope::report {
namespace {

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
           FailWithErrno("cannot write ", path, error);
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
  return FailWithErrno("cannot write ", path, error);
}

}  // namespace opscope::report
