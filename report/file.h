// Reports as bytes and as files; docs/report-format.md gives the layout.
// Functions that can fail return false and say why in `error`.

#ifndef OPSCOPE_REPORT_FILE_H_
#define OPSCOPE_REPORT_FILE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::report {

inline constexpr uint32_t kFormatVersion = 1;
inline constexpr size_t kMaxReportBytes = size_t{256} << 20;
inline constexpr std::string_view kReportExtension = ".opscope";
// Ends the name of a file that is still being written.
inline constexpr std::string_view kPartialExtension = ".partial";

std::string Serialize(const ReportT& report);

// Verifies identifier, version, length, checksum, structure and consistency.
bool Parse(std::string_view bytes, ReportT& report, std::string& error);

// As Parse; the message names the file.
bool ReadReport(const std::string& path, ReportT& report, std::string& error);

// The snapshots of a file's models and pipelines, without the cost of unpacking
// it. Empty if ReadReport would refuse it as damaged or unreadable.
std::vector<Snapshot> ReadSnapshots(const std::string& path);

// Whether the file starts as a report does.
bool HasReportIdentifier(const std::string& path);

// Whether writing a report there destroys no file of another kind.
bool IsFreeForReport(const std::string& path);

// Replaces a regular file in one step, so that readers never see a part and a
// failure leaves the old file. Links, pipes and devices are written in place.
// `mode` is that of a new file, less the umask.
bool WriteFile(const std::string& path, std::string_view bytes,
               std::string& error, int mode = 0666);

// All of `bytes` to an open file. On failure, `errno` says why.
bool WriteAll(int file, std::string_view bytes);

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_FILE_H_
