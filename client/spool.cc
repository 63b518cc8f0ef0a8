#include "opscope/client/spool.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "opscope/platform/clock.h"
#include "opscope/platform/system.h"
#include "opscope/report/counts.h"
#include "opscope/report/read.h"
#include "opscope/report/write.h"

namespace opscope::client {
namespace {

using Losses = report::List<report::LossT>;

constexpr std::string_view kWindowPrefix = "window-";
constexpr uint64_t kNsPerSecond = 1'000'000'000;
// A process that is writing one takes far less.
constexpr uint64_t kPartialLifeSeconds = 60;
// Enough for every reason, which is counted after the window is measured.
constexpr uint64_t kRoomForLosses = 512;
constexpr int kPrivate = S_IRUSR | S_IWUSR;

// A device without a battery for its clock starts in 1970, or in 2000.
constexpr uint64_t kYear2020Ns = 1'577'836'800 * kNsPerSecond;

// Whether the clock has been corrected since the window was closed.
bool IsMisdated(const Spool::Entry& entry) {
  const uint64_t now = platform::UnixNs();
  return now > kYear2020Ns && (entry.unix_ns < kYear2020Ns ||
                               entry.unix_ns > now + 60 * kNsPerSecond);
}

}  // namespace

void DateAt(uint64_t end_unix_ns, report::ReportT& window) {
  window.start_unix_ns = platform::Elapsed(
      platform::Elapsed(window.start_unix_ns, window.end_unix_ns), end_unix_ns);
  window.end_unix_ns = end_unix_ns;
}

std::optional<Spool::Entry> Spool::Entry::FromName(std::string_view name) {
  if (!platform::HasEnds(name, kWindowPrefix, report::kReportExtension))
    return std::nullopt;
  // Each number follows one separator. The extension ends them.
  const char* rest = name.data() + kWindowPrefix.size() - 1;
  const auto read = [&](auto& number) {
    if (*rest != '.')
      rest = std::from_chars(rest + 1, &name.back(), number).ptr;
  };
  Entry entry;
  read(entry.unix_ns);
  read(entry.launch);
  for (uint32_t& sent : entry.sent) read(sent);
  return entry.Name() == name ? std::optional(entry) : std::nullopt;
}

std::string Spool::Entry::Name() const {
  const auto& [metrics, logs] = sent;
  return std::string(kWindowPrefix) + std::to_string(unix_ns) + "-" +
         std::to_string(launch) + "-" + std::to_string(metrics) +
         (logs > 0 ? "_" + std::to_string(logs) : "") +
         std::string(report::kReportExtension);
}

bool Spool::MakeFolder(std::string& error) const {
  std::string path = folder_ + "/";
  if (access(path.c_str(), W_OK) == 0 ||
      (platform::MakeFoldersOf(path.data()) &&
       access(path.c_str(), W_OK) == 0)) {
    return true;
  }
  const int cause = errno;
  error = "cannot write to " + folder_ + ": " +
          std::generic_category().message(cause);
  return false;
}

std::string Spool::PathOf(const Entry& entry) const {
  return folder_ + "/" + entry.Name();
}

// A clock that jumps ahead while the spool is open makes no window older.
bool Spool::IsExpired(const Entry& entry) const {
  using platform::Elapsed;
  // Nor was this process running before 2020.
  if (entry.launch == platform::LaunchId() && IsMisdated(entry)) return false;
  const platform::Period now = platform::Period::Now();
  const uint64_t age_ns =
      std::min(Elapsed(entry.unix_ns, now.end_unix_ns),
               Elapsed(entry.unix_ns, opened_.end_unix_ns) +
                   Elapsed(opened_.end_uptime_ns, now.end_uptime_ns));
  return age_ns / kNsPerSecond >= limits_.age_seconds;
}

std::vector<Spool::Entry> Spool::List() const {
  std::vector<Entry> entries;
  platform::ForEachName(folder_, [&](std::string_view name) {
    std::optional<Entry> entry = Entry::FromName(name);
    struct stat status = {};
    if (!entry || lstat(PathOf(*entry).c_str(), &status) != 0 ||
        !S_ISREG(status.st_mode)) {
      return;
    }
    entry->bytes = status.st_size;
    entries.insert(std::partition_point(entries.begin(), entries.end(),
                                        [&](const Entry& other) {
                                          return other.unix_ns < entry->unix_ns;
                                        }),
                   *entry);
  });
  return entries;
}

platform::LockedFile Spool::Lock(const Entry& entry) const {
  return {PathOf(entry).c_str(), O_RDONLY};
}

bool Spool::Remove(const Entry& entry) const {
  return unlink(PathOf(entry).c_str()) == 0;
}

bool Spool::Rename(Entry& entry, const Entry& renamed) const {
  if (std::rename(PathOf(entry).c_str(), PathOf(renamed).c_str()) != 0)
    return false;
  entry = renamed;
  return true;
}

bool Spool::MarkSent(Entry& entry, const Progress& sent) const {
  return Rename(entry, {entry.unix_ns, entry.launch, sent, entry.bytes});
}

// The losses that it carried are passed on.
void Spool::Evict(const Entry& entry, const report::ReportT* window,
                  std::string_view reason, Losses& losses) const {
  if (!Remove(entry)) return;
  report::AddLoss(reason, 1, losses);
  if (window == nullptr || window->window == nullptr) return;
  for (const auto& loss : window->window->losses)
    report::AddLoss(loss->reason, loss->count, losses);
}

bool Spool::Read(Entry& entry, const platform::LockedFile& file,
                 report::ReportT& window, Losses& losses) const {
  std::string bytes;
  std::string error;
  if (!file.Read(std::min<uint64_t>(limits_.bytes, report::kMaxReportBytes),
                 bytes))
    return false;
  if (!report::Parse(bytes, window, error)) {
    Evict(entry, nullptr,
          entry.bytes > limits_.bytes ? "spool_full" : "damaged", losses);
    return false;
  }
  if (IsExpired(entry)) {
    Evict(entry, &window, "expired", losses);
    return false;
  }
  // The name holds the date, so that one step changes it and a retry repeats
  // it.
  if (IsMisdated(entry))
    Rename(entry, {platform::UnixNs(), entry.launch, entry.sent, entry.bytes});
  DateAt(entry.unix_ns, window);
  return true;
}

void Spool::MakeRoom(uint64_t bytes, Losses& losses) const {
  RemovePartials(kPartialLifeSeconds);
  std::vector<Entry> entries = List();
  for (const Entry& entry : entries) bytes += entry.bytes;
  for (Entry& entry : entries) {
    if (bytes <= limits_.bytes && !IsExpired(entry) && !IsMisdated(entry))
      continue;
    const platform::LockedFile file = Lock(entry);
    if (!file) continue;
    report::ReportT window;
    if (Read(entry, file, window, losses)) {
      if (bytes <= limits_.bytes) continue;
      Evict(entry, &window, "spool_full", losses);
    }
    bytes -= entry.bytes;
  }
}

bool Spool::Add(report::ReportT& window, Losses& losses,
                std::string& error) const {
  const uint64_t bytes = report::Serialize(window).size() + kRoomForLosses;
  if (bytes > limits_.bytes) {
    report::AddLoss("spool_full", 1, losses);
    error = "a window is larger than the spool's limit";
    return false;
  }
  if (!MakeFolder(error)) {
    report::AddLoss("write_failed", 1, losses);
    return false;
  }
  MakeRoom(bytes, losses);
  Losses& carried = report::Ensure(window.window).losses;
  for (const auto& loss : losses) report::Append(carried, *loss);
  const Entry entry = {window.end_unix_ns, window.launch};
  if (!report::WriteFile(PathOf(entry), report::Serialize(window), error,
                         kPrivate)) {
    report::AddLoss("write_failed", 1, losses);
    return false;
  }
  losses.clear();
  return true;
}

void Spool::RemovePartials(uint64_t min_age_seconds) const {
  platform::ForEachName(folder_, [&](std::string_view name) {
    const std::string path = folder_ + "/" + std::string(name);
    struct stat status = {};
    if (platform::HasEnds(name, ".", report::kPartialExtension) &&
        lstat(path.c_str(), &status) == 0 &&
        platform::Distance(status.st_mtime,
                           platform::UnixNs() / kNsPerSecond) >=
            min_age_seconds) {
      unlink(path.c_str());
    }
  });
}

void Spool::Erase() const {
  RemovePartials(0);
  // Twice, as an upload may rename one meanwhile.
  for (int pass = 0; pass < 2; ++pass) {
    for (const Entry& entry : List()) Remove(entry);
  }
  WriteBackoff(otlp::Signal::kMetrics, {});
  WriteBackoff(otlp::Signal::kLogs, {});
}

std::string Spool::BackoffPath(otlp::Signal signal) const {
  return folder_ +
         (signal == otlp::Signal::kLogs ? "/backoff-logs" : "/backoff");
}

Backoff Spool::ReadBackoff(otlp::Signal signal) const {
  const platform::SmallFile file(BackoffPath(signal).c_str());
  char* rest = nullptr;
  Backoff backoff;
  backoff.failures = std::strtoull(file.text(), &rest, 10);
  backoff.own_unix_ns = std::strtoull(rest, &rest, 10);
  backoff.server_unix_ns = std::strtoull(rest, &rest, 10);
  return backoff;
}

void Spool::WriteBackoff(otlp::Signal signal, const Backoff& backoff) const {
  if (backoff.failures == 0) {
    unlink(BackoffPath(signal).c_str());
    return;
  }
  std::string error;
  report::WriteFile(BackoffPath(signal),
                    std::to_string(backoff.failures) + " " +
                        std::to_string(backoff.own_unix_ns) + " " +
                        std::to_string(backoff.server_unix_ns),
                    error, kPrivate);
}

}  // namespace opscope::client
