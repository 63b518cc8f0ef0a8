// A folder of windows that wait for upload, shared by any number of processes.
// It touches only files with its own names. Thread-safe.

#ifndef OPSCOPE_CLIENT_SPOOL_H_
#define OPSCOPE_CLIENT_SPOOL_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opscope/client/otlp/config.h"
#include "opscope/platform/clock.h"
#include "opscope/platform/files.h"
#include "opscope/report/schema.h"

namespace opscope::client {

struct SpoolLimits {
  uint64_t bytes = uint64_t{32} << 20;
  uint64_t age_seconds = uint64_t{7} * 24 * 3600;
};

// No upload before these times.
struct Backoff {
  uint64_t failures = 0;
  uint64_t own_unix_ns = 0;
  uint64_t server_unix_ns = 0;
};

// How many of a window's requests have been dealt with, indexed by
// otlp::Signal. A number of metrics past the last of those counts the logs that
// follow.
using Progress = std::array<uint32_t, otlp::kSignals>;
inline constexpr uint32_t kAllSent = 9999;

// Moves a window in time, so that it ends at `end_unix_ns`.
void DateAt(uint64_t end_unix_ns, report::ReportT& window);

class Spool {
 public:
  // A file is named window-TIME-LAUNCH-METRICS.opscope, or once logs have been
  // sent, window-TIME-LAUNCH-METRICS_LOGS.opscope.
  struct Entry {
    // Empty unless it is a window's name.
    static std::optional<Entry> FromName(std::string_view name);
    std::string Name() const;

    uint64_t unix_ns = 0;
    uint64_t launch = 0;
    Progress sent = {};
    uint64_t bytes = 0;
  };

  Spool(std::string folder, SpoolLimits limits)
      : folder_(std::move(folder)), limits_(limits) {}

  const std::string& folder() const { return folder_; }
  // With its parents. False if it is not there to be written to afterwards.
  bool MakeFolder(std::string& error) const;

  // Makes room, and adds the window. What that costs goes to `losses`, which
  // then move into the window. If it fails, they stay, and it counts itself.
  bool Add(report::ReportT& window, report::List<report::LossT>& losses,
           std::string& error) const;

  // Oldest first.
  std::vector<Entry> List() const;
  // False if another process has it. The next three need it.
  platform::LockedFile Lock(const Entry& entry) const;
  // False if it cannot be read now. A damaged one is removed and counted, and
  // an expired one too. One that a wrong clock dated is dated now, for good.
  bool Read(Entry& entry, const platform::LockedFile& file,
            report::ReportT& window, report::List<report::LossT>& losses) const;
  bool MarkSent(Entry& entry, const Progress& sent) const;
  bool Remove(const Entry& entry) const;

  // Removes every window, and the backoffs.
  void Erase() const;

  Backoff ReadBackoff(otlp::Signal signal) const;
  void WriteBackoff(otlp::Signal signal, const Backoff& backoff) const;

 private:
  std::string PathOf(const Entry& entry) const;
  std::string BackoffPath(otlp::Signal signal) const;
  bool Rename(Entry& entry, const Entry& renamed) const;
  bool IsExpired(const Entry& entry) const;
  void Evict(const Entry& entry, const report::ReportT* window,
             std::string_view reason,
             report::List<report::LossT>& losses) const;
  void MakeRoom(uint64_t bytes, report::List<report::LossT>& losses) const;
  void RemovePartials(uint64_t min_age_seconds) const;

  const std::string folder_;
  const SpoolLimits limits_;
  const platform::Period opened_ = platform::Period::Now();
};

}  // namespace opscope::client

#endif  // OPSCOPE_CLIENT_SPOOL_H_
