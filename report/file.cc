#include "opscope/report/file.h"

#include <cerrno>
#include <system_error>

#include "opscope/report/hash.h"

namespace opscope::report {

uint64_t Checksum(std::string_view bytes) {
  const uint64_t seed = HashBytes(bytes.data(), offsetof(Header, checksum), 0);
  bytes.remove_prefix(sizeof(Header));
  return HashBytes(bytes.data(), bytes.size(), seed);
}

bool FailWithErrno(const char* action, const std::string& path,
                   std::string& error) {
  const int cause = errno;
  error = action + path + ": " + std::generic_category().message(cause);
  return false;
}

}  // namespace opscope::report
