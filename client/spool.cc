#include "opscope/client/spool.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "opscope/client/system.h"
#include "opscope/profiling/clock.h"
#include "opscope/report/file.h"
#include "opscope/report/merge.h"

namespace opscope::client {
namespace {

using Losses = report::List<report::LossT>;

constexpr std::string_view kWindowPrefix = "window-";
constexpr char kBackoffName[] = "/backoff";
constexpr uint64_t kNsPerSecond = 1'000'000'000;
// A process that is writing one takes far less.
constexpr uint64_t kPartialLifeSeconds = 60;
// Enough for every reason, which is counted after the window is measured.
constexpr uint64_t kRoomForLosses = 512;
constexpr int kPrivate = S_IRUSR | S_IWUSR;

uint64_t Distance(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

}  // namespace

bool Spool::MakeFolder() const {
  return mkdir(folder_.c_str(), S_IRWXU) == 0 || errno == EEXIST;
}

std::string Spool::PathOf(const Entry& entry) const {
  return folder_ + "/" + entry.stem + std::to_string(entry.sent) +
         std::string(report::kReportExtension);
}

// A clock that was set back must not make a window last for ever.
bool Spool::IsExpired(const Entry& entry) const {
  return Distance(entry.unix_ns, profiling::UnixNs()) / kNsPerSecond >=
         limits_.age_seconds;
}

std::vector<Spool::Entry> Spool::List() const {
  std::vector<Entry> entries;
  ForEachName(folder_, [&](std::string_view name) {
    if (!HasEnds(name, kWindowPrefix, report::kReportExtension)) return;
    Entry entry = {std::string(name.substr(0, name.rfind('-') + 1))};
    entry.unix_ns =
        std::strtoull(name.data() + kWindowPrefix.size(), nullptr, 10);
    entry.sent = std::strtoull(name.data() + entry.stem.size(), nullptr, 10);
    struct stat status = {};
    if (lstat(PathOf(entry).c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      return;
    entry.bytes = status.st_size;
    entries.insert(std::partition_point(entries.begin(), entries.end(),
                                        [&](const Entry& other) {
                                          return other.unix_ns < entry.unix_ns;
                                        }),
                   std::move(entry));
  });
  return entries;
}

LockedFile Spool::Lock(const Entry& entry) const {
  return {PathOf(entry), O_RDONLY};
}

bool Spool::Remove(const Entry& entry) const {
  return unlink(PathOf(entry).c_str()) == 0;
}

void Spool::MarkSent(Entry& entry, uint64_t sent) const {
  Entry renamed = entry;
  renamed.sent = sent;
  if (std::rename(PathOf(entry).c_str(), PathOf(renamed).c_str()) == 0)
    entry.sent = sent;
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

bool Spool::Read(const Entry& entry, const LockedFile& file,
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
  if (!IsExpired(entry)) return true;
  Evict(entry, &window, "expired", losses);
  return false;
}

void Spool::MakeRoom(uint64_t bytes, Losses& losses) const {
  RemovePartials(kPartialLifeSeconds);
  const std::vector<Entry> entries = List();
  for (const Entry& entry : entries) bytes += entry.bytes;
  for (const Entry& entry : entries) {
    if (bytes <= limits_.bytes && !IsExpired(entry)) continue;
    const LockedFile file = Lock(entry);
    if (!file) continue;
    report::ReportT window;
    if (Read(entry, file, window, losses))
      Evict(entry, &window, "spool_full", losses);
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
  MakeFolder();
  MakeRoom(bytes, losses);
  Losses& carried = report::Ensure(window.window).losses;
  for (const auto& loss : losses) report::Append(carried, *loss);
  const Entry entry = {std::string(kWindowPrefix) +
                       std::to_string(window.end_unix_ns) + "-" +
                       std::to_string(window.launch) + "-"};
  if (!report::WriteFile(PathOf(entry), report::Serialize(window), error,
                         kPrivate)) {
    report::AddLoss("write_failed", 1, losses);
    return false;
  }
  losses.clear();
  return true;
}

void Spool::RemovePartials(uint64_t min_age_seconds) const {
  ForEachName(folder_, [&](std::string_view name) {
    const std::string path = folder_ + "/" + std::string(name);
    struct stat status = {};
    if (HasEnds(name, ".", report::kPartialExtension) &&
        lstat(path.c_str(), &status) == 0 &&
        Distance(status.st_mtime, profiling::UnixNs() / kNsPerSecond) >=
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
  WriteBackoff({});
}

Backoff Spool::ReadBackoff() const {
  const SmallFile file((folder_ + kBackoffName).c_str());
  char* rest = nullptr;
  Backoff backoff;
  backoff.failures = std::strtoull(file.text(), &rest, 10);
  backoff.own_unix_ns = std::strtoull(rest, &rest, 10);
  backoff.server_unix_ns = std::strtoull(rest, &rest, 10);
  return backoff;
}

void Spool::WriteBackoff(const Backoff& backoff) const {
  if (backoff.failures == 0) {
    unlink((folder_ + kBackoffName).c_str());
    return;
  }
  std::string error;
  report::WriteFile(folder_ + kBackoffName,
                    std::to_string(backoff.failures) + " " +
                        std::to_string(backoff.own_unix_ns) + " " +
                        std::to_string(backoff.server_unix_ns),
                    error, kPrivate);
}

}  // namespace opscope::client
