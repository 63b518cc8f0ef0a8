// Writes a pipeline's events to rotating files. Thread-safe.

#ifndef OPSCOPE_MONITOR_TRACE_FILES_H_
#define OPSCOPE_MONITOR_TRACE_FILES_H_

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "opscope/monitor/pipeline_reporter.h"
#include "opscope/platform/mutex.h"
#include "opscope/platform/worker.h"

namespace opscope::monitor {

struct TraceFileOptions {
  std::string folder;
  // Negative for no thread: only Write and the destructor write.
  int32_t interval_ms = 500;
  int32_t writes_per_file = 10;
  int32_t files = 2;
};

// Write number n goes to trace-K.opscope, where K is (n / writes_per_file)
// modulo files. Each write replaces its file whole.
class TraceFiles {
 public:
  // The folder must exist.
  TraceFiles(PipelineReporter& reporter, TraceFileOptions options);
  // Writes once more.
  ~TraceFiles();

  const std::string& folder() const { return options_.folder; }

  // Does nothing without new events. After a failure, they go with the next
  // write, unless that starts another file.
  bool Write(std::string& error);
  void WriteQuietly() noexcept;

 private:
  PipelineReporter& reporter_;
  const TraceFileOptions options_;
  const uint64_t launch_;
  platform::Mutex mutex_;
  profiling::EventRing::Bookmark bookmark_;
  report::ReportT file_;
  uint64_t writes_ = 0;
  uint64_t unwritten_events_ = 0;
  std::optional<platform::Worker> worker_;
};

// Creates `folder`, or if that is empty, a private one under the system's
// temporary folder, and names it.
bool MakeTraceFolder(std::string& folder, std::string& error);

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_TRACE_FILES_H_
