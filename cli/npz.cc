#include "opscope/cli/npz.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/render/format.h"

namespace opscope::cli {
namespace {

using analysis::Error;

// Offsets are those of the ZIP specification's three records. Below 4 GiB, the
// central directory has no need of ZIP64.
class ZipReader {
 public:
  struct Member {
    std::string_view name;
    std::string_view stored;
    bool is_deflated;
    uint32_t checksum;
    uint32_t size;
  };

  ZipReader(std::string_view file, const std::string& path)
      : file_(file), path_(path) {}

  std::vector<Member> List() const {
    const size_t end = file_.rfind("PK\5\6");
    Check(end != std::string_view::npos);
    std::vector<Member> members(Short(end + 10));
    size_t entry = Long(end + 16);
    for (Member& member : members) {
      const size_t local = Long(entry + 42);
      member = {Bytes(entry + 46, Short(entry + 28)),
                Bytes(local + 30 + Short(local + 26) + Short(local + 28),
                      Long(entry + 20)),
                Short(entry + 10) == Z_DEFLATED, Long(entry + 16),
                Long(entry + 24)};
      entry += 46 + member.name.size() + Short(entry + 30) + Short(entry + 32);
    }
    return members;
  }

  std::string Read(const Member& member) const {
    std::string bytes =
        member.is_deflated ? Inflate(member) : std::string(member.stored);
    Check(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()),
                  bytes.size()) == member.checksum);
    return bytes;
  }

 private:
  void Check(bool holds) const {
    if (!holds) throw Error("{} is damaged or cut short", path_);
  }

  std::string_view Bytes(size_t at, size_t size) const {
    Check(at <= file_.size() && size <= file_.size() - at);
    return file_.substr(at, size);
  }

  uint32_t Number(size_t at, size_t size) const {
    uint32_t number = 0;
    std::memcpy(&number, Bytes(at, size).data(), size);
    return number;
  }
  uint32_t Short(size_t at) const { return Number(at, 2); }
  uint32_t Long(size_t at) const { return Number(at, 4); }

  // The checksum tells whether it worked.
  std::string Inflate(const Member& member) const {
    std::string bytes(member.size, '\0');
    z_stream stream = {};
    stream.next_in =
        reinterpret_cast<Bytef*>(const_cast<char*>(member.stored.data()));
    stream.avail_in = member.stored.size();
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_out = bytes.size();
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
    inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    return bytes;
  }

  const std::string_view file_;
  const std::string& path_;
};

}  // namespace

bool IsNpz(std::string_view file) {
  return file.rfind("PK\3\4", 0) == 0 || file.rfind("PK\5\6", 0) == 0;
}

std::vector<NamedArray> ParseNpz(std::string_view file, const std::string& path,
                                 size_t limit) {
  constexpr std::string_view kSuffix = ".npy";
  const ZipReader zip(file, path);
  const std::vector<ZipReader::Member> members = zip.List();
  uint64_t total = 0;
  for (const auto& member : members)
    total += std::max<uint64_t>(member.size, member.stored.size());
  if (total > limit)
    throw Error("{} unpacks to more than the limit of {}", path,
                analysis::FormatBytes(limit));
  std::vector<NamedArray> arrays;
  for (const auto& member : members) {
    const std::string bytes = zip.Read(member);
    const std::string name(member.name.substr(0, member.name.rfind(kSuffix)));
    const std::string where = fmt::format("{} in {}", name, path);
    if (!IsNpy(bytes)) throw Error("{} is not an array", where);
    arrays.push_back({name, ParseNpy(bytes, where)});
  }
  if (arrays.empty()) throw Error("{} holds no array", path);
  return arrays;
}

}  // namespace opscope::cli
