#include "opscope/monitor/trace_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "opscope/platform/system.h"
#include "opscope/report/merge.h"
#include "opscope/report/write.h"

namespace opscope::monitor {

TraceFiles::TraceFiles(PipelineReporter& reporter, TraceFileOptions options)
    : reporter_(reporter),
      options_(std::move(options)),
      launch_(platform::LaunchId()) {
  if (options_.interval_ms < 0) return;
  const std::chrono::milliseconds interval(options_.interval_ms);
  worker_.emplace(interval, [this, interval] {
    WriteQuietly();
    return interval;
  });
}

TraceFiles::~TraceFiles() {
  worker_.reset();
  WriteQuietly();
  // In a child of `fork`, the parent's thread may have been changing these.
  if (platform::LaunchId() != launch_ && mutex_.ReleaseInChild()) {
    platform::Renew(bookmark_, /*abandon=*/true);
    platform::Renew(file_, /*abandon=*/true);
  }
}

void TraceFiles::WriteQuietly() noexcept {
  try {
    std::string error;
    Write(error);
  } catch (const std::exception&) {
    return;  // Out of memory. The next write tries again.
  }
}

bool TraceFiles::Write(std::string& error) {
  if (platform::LaunchId() != launch_)
    return true;  // The files are the parent's.
  const std::lock_guard lock(mutex_);
  report::ReportT fresh = reporter_.Capture(bookmark_);
  report::PipelineT& pipeline = *fresh.pipelines[0];
  const size_t events = pipeline.captures[0]->events.size();
  if (events > 0 && writes_++ % options_.writes_per_file == 0) {
    // An earlier file's count of such losses is lost with it, so it moves on.
    report::AddLoss("write_failed", unwritten_events_, pipeline.losses);
    file_ = {};
  }
  unwritten_events_ += events;
  if (unwritten_events_ == 0) return true;
  report::MergeReport(fresh, file_);
  const uint64_t number =
      (writes_ - 1) / options_.writes_per_file % options_.files;
  if (!report::WriteFile(
          options_.folder + "/trace-" + std::to_string(number) + ".opscope",
          report::Serialize(file_), error)) {
    return false;
  }
  unwritten_events_ = 0;
  return true;
}

bool MakeTraceFolder(std::string& folder, std::string& error) {
  bool made = false;
  if (folder.empty()) {
    const char* temporary = std::getenv("TMPDIR");
    folder = std::string(temporary != nullptr && *temporary != '\0' ? temporary
                                                                    : "/tmp") +
             "/opscope-XXXXXX";
    made = mkdtemp(folder.data()) != nullptr;
  } else {
    made = (mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST) &&
           access((folder + "/").c_str(), W_OK) == 0;
  }
  if (made) return true;
  const int cause = errno;
  error = "cannot write to " + folder + ": " +
          std::generic_category().message(cause);
  return false;
}

}  // namespace opscope::monitor
