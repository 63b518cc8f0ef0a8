// Reports as bytes, and bytes as files.

#ifndef OPSCOPE_REPORT_WRITE_H_
#define OPSCOPE_REPORT_WRITE_H_

#include <string>
#include <string_view>

#include "opscope/report/file.h"

namespace opscope::report {

std::string Serialize(const ReportT& report);

// Replaces a regular file in one step, so that readers never see a part and a
// failure leaves the old file. Links, pipes and devices are written in place.
// `mode` is that of a new file, less the umask. On failure, `error` says why.
bool WriteFile(const std::string& path, std::string_view bytes,
               std::string& error, int mode = 0666);

// All of `bytes` to an open file. On failure, `errno` says why.
bool WriteAll(int file, std::string_view bytes);

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_WRITE_H_
