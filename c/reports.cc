#include "opscope/c/reports.h"

#include <string>
#include <utility>

#include "opscope/c/errors.h"
#include "opscope/c/handles.h"
#include "opscope/report/write.h"

namespace opscope::c {
namespace {

// Hands `take` the bytes of a report, unless no reader would accept them.
template <typename Function>
OpscopeStatus WithBytes(const Reporter& reporter, Function take) {
  if (!reporter) return Invalid("the handle is null");
  return Guarded([&] {
    OpscopeStatus status = kOpscopeOk;
    reporter([&](const report::ReportT& report) {
      std::string bytes = report::Serialize(report);
      status = bytes.size() <= report::kMaxReportBytes
                   ? take(std::move(bytes))
                   : Fail(kOpscopeLimitReached,
                          "the report is larger than the limit of 256 MiB");
      return status == kOpscopeOk;
    });
    return status;
  });
}

}  // namespace

OpscopeStatus WriteReport(const Reporter& reporter, const char* path) {
  if (path == nullptr || *path == '\0') return Invalid("the path is empty");
  return WithBytes(reporter, [&](const std::string& bytes) {
    std::string error;
    return report::WriteFile(path, bytes, error) ? kOpscopeOk
                                                 : Fail(kOpscopeIoError, error);
  });
}

OpscopeBuffer* CreateReport(const Reporter& reporter) {
  OpscopeBuffer* buffer = nullptr;
  WithBytes(reporter, [&](std::string bytes) {
    buffer = new OpscopeBuffer{std::move(bytes)};
    return kOpscopeOk;
  });
  return buffer;
}

}  // namespace opscope::c
