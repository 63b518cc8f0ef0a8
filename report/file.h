// What writing and reading a report's file share. docs/report-format.md gives
// the layout.

#ifndef OPSCOPE_REPORT_FILE_H_
#define OPSCOPE_REPORT_FILE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "opscope/report/schema.h"

namespace opscope::report {

inline constexpr uint32_t kFormatVersion = 1;
inline constexpr size_t kMaxReportBytes = size_t{256} << 20;
inline constexpr std::string_view kReportExtension = ".opscope";
// Ends the name of a file that is still being written.
inline constexpr std::string_view kPartialExtension = ".partial";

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

inline constexpr size_t kPrefixBytes = offsetof(Header, version);

// Of a whole file, which has a header.
uint64_t Checksum(std::string_view bytes);

// Sets `error` to the action, the path and what `errno` says. Returns false.
bool FailWithErrno(const char* action, const std::string& path,
                   std::string& error);

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_FILE_H_
