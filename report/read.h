// Reports from bytes and from files. Functions that can fail return false and
// say why in `error`.

#ifndef OPSCOPE_REPORT_READ_H_
#define OPSCOPE_REPORT_READ_H_

#include <string>
#include <string_view>
#include <vector>

#include "opscope/report/file.h"

namespace opscope::report {

// Verifies identifier, version, length, checksum, structure and consistency.
bool Parse(std::string_view bytes, ReportT& report, std::string& error);

// For what Serialize returned in this process; it verifies nothing.
ReportT Unpack(const std::string& bytes);
// Unlike the copy constructor, it adds no code to a program that reads reports.
ReportT CopyOf(const ReportT& report);

// As Parse; the message names the file.
bool ReadReport(const std::string& path, ReportT& report, std::string& error);

// The snapshots of a file's models and pipelines, without the cost of unpacking
// it. Empty if ReadReport would refuse it as damaged or unreadable.
std::vector<Snapshot> ReadSnapshots(const std::string& path);

// Whether the file starts as a report does.
bool HasReportIdentifier(const std::string& path);

// Whether writing a report there destroys no file of another kind.
bool IsFreeForReport(const std::string& path);

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_READ_H_
