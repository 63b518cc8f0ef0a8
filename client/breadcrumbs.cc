#include "opscope/client/breadcrumbs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "opscope/platform/files.h"
#include "opscope/report/read.h"
#include "opscope/report/write.h"

namespace opscope::client {
namespace {

using monitor::Phase;

// A file holds notes and then a report. Its name ends in its layout's version:
// one note, or 16 in the first version.
constexpr std::string_view kCrumbPrefix = "running-";
constexpr std::string_view kCrumbSuffix = ".crumbs2";
constexpr std::string_view kSixteenCrumbsSuffix = ".crumbs1";
constexpr size_t kNoteBytes = 256;
constexpr size_t kMaxFileBytes = size_t{1} << 20;

std::atomic<uint64_t> clients_so_far{0};

}  // namespace

void Breadcrumbs::Save(Crumb& crumb) {
  static_assert(sizeof(Crumb::Note) == kNoteBytes);
  if (IsArmed() && !Create(crumb)) ++failures_;
}

void Breadcrumbs::Update(Crumb& crumb) {
  if (pwrite(crumb.file().descriptor - 1, &crumb.note(), kNoteBytes, 0) < 0)
    ++failures_;
}

void Breadcrumbs::Remove(Crumb& crumb) {
  if (!crumb.file().is_evidence) unlink(PathOf(crumb).data());
  close(crumb.file().descriptor.exchange(0) - 1);
}

Breadcrumbs::Breadcrumbs(const std::string& folder,
                         const report::ReportT& launch)
    : path_start_(folder + "/" + std::string(kCrumbPrefix) +
                  std::to_string(launch.launch) + "-" +
                  std::to_string(++clients_so_far) + "-"),
      launch_bytes_(report::Serialize(launch)) {}

bool Breadcrumbs::IsArmed() const { return is_armed_ && getpid() == process_; }

Breadcrumbs::Path Breadcrumbs::PathOf(const Crumb& crumb) const {
  const auto number = &crumb - Crumb::All().data();
  Path path = {};
  if (path_start_.size() + 2 + kCrumbSuffix.size() >= path.size()) return path;
  char* end = std::copy(path_start_.begin(), path_start_.end(), path.data());
  *end++ = static_cast<char>('0' + number / 10);
  *end++ = static_cast<char>('0' + number % 10);
  std::copy(kCrumbSuffix.begin(), kCrumbSuffix.end(), end);
  return path;
}

bool Breadcrumbs::WriteWhole(const Crumb& crumb, int file) const {
  const std::array<iovec, 2> parts = {
      iovec{const_cast<Crumb::Note*>(&crumb.note()), kNoteBytes},
      iovec{const_cast<char*>(launch_bytes_.data()), launch_bytes_.size()}};
  return writev(file, parts.data(), parts.size()) ==
         static_cast<ssize_t>(kNoteBytes + launch_bytes_.size());
}

bool Breadcrumbs::Create(Crumb& crumb) const {
  Path path = PathOf(crumb);
  platform::LockedFile file(path.data(), O_WRONLY | O_CREAT);
  // The spool may have been deleted, or another start swept the empty file
  // away.
  if (!file && platform::MakeFoldersOf(path.data()))
    file = platform::LockedFile(path.data(), O_WRONLY | O_CREAT);
  if (!file) return false;
  // The file is empty, and so no crash, until Disarm is sure to see it.
  crumb.file().descriptor = file.Release() + 1;
  if (is_armed_) return WriteWhole(crumb, crumb.file().descriptor - 1);
  unlink(path.data());
  return true;
}

// Only a crumb's own thread closes its file, which it may be writing.
void Breadcrumbs::Disarm() {
  is_armed_ = false;
  for (Crumb& crumb : Crumb::All()) {
    if (crumb.IsSavedBy(*this) && !crumb.file().is_evidence)
      unlink(PathOf(crumb).data());
  }
}

// The lock would otherwise outlive the parent, and hide its death.
void Breadcrumbs::LeaveFilesToTheParent() const {
  for (Crumb& crumb : Crumb::All()) {
    if (crumb.IsSavedBy(*this)) close(crumb.file().descriptor.exchange(0) - 1);
  }
}

void Breadcrumbs::SaveEvidence(Crumb& crumb) const {
  if (!IsArmed()) return;
  crumb.file().is_evidence = true;
  Path path = PathOf(crumb);
  platform::MakeFoldersOf(path.data());
  const int file = open(
      path.data(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
      S_IRUSR | S_IWUSR);
  if (file < 0) return;
  WriteWhole(crumb, file);
  close(file);
}

void Breadcrumbs::AddCrashes(std::string_view notes, report::ReportT& launch) {
  for (; !notes.empty(); notes.remove_prefix(kNoteBytes)) {
    Crumb::Note note;
    std::memcpy(static_cast<void*>(&note), notes.data(), kNoteBytes);
    if (note.phase - 1 > static_cast<uint32_t>(Phase::kInference)) continue;
    report::CrashT& crash =
        report::Append(report::Ensure(launch.window).crashes);
    crash.model = note.model.Get();
    crash.fingerprint = note.fingerprint;
    crash.ordinal = note.ordinal;
    crash.phase =
        NameOf(crash.ordinal > 0 ? Phase::kDelegation
                                 : static_cast<Phase>(note.phase - 1));
    crash.delegate = note.delegate.Get();
    crash.subgraph = note.subgraph;
    crash.node = note.node;
  }
}

void Breadcrumbs::Collect(const std::string& folder,
                          const std::function<void(report::ReportT&)>& visit) {
  report::List<report::ReportT> launches;
  // Kept locked until their crashes have been handed over.
  std::vector<std::pair<std::string, platform::LockedFile>> files;
  platform::ForEachName(folder, [&](std::string_view name) {
    const size_t note_bytes =
        platform::HasEnds(name, kCrumbPrefix, kCrumbSuffix) ? kNoteBytes
        : platform::HasEnds(name, kCrumbPrefix, kSixteenCrumbsSuffix)
            ? 16 * kNoteBytes
            : 0;
    if (note_bytes == 0) return;
    std::string path = folder + "/" + std::string(name);
    platform::LockedFile file(path.c_str(), O_RDONLY);
    std::string content;
    if (!file || !file.Read(kMaxFileBytes, content)) return;
    files.emplace_back(std::move(path), std::move(file));
    const std::string_view bytes = content;
    report::ReportT launch;
    std::string error;
    if (bytes.size() <= note_bytes ||
        !report::Parse(bytes.substr(note_bytes), launch, error)) {
      return;
    }
    const auto known =
        std::find_if(launches.begin(), launches.end(), [&](const auto& other) {
          return other->launch == launch.launch &&
                 other->start_unix_ns == launch.start_unix_ns;
        });
    AddCrashes(bytes.substr(0, note_bytes),
               known != launches.end()
                   ? **known
                   : report::Append(launches, std::move(launch)));
  });
  for (const auto& launch : launches) {
    if (launch->window && !launch->window->crashes.empty()) visit(*launch);
  }
  for (const auto& [path, file] : files) unlink(path.c_str());
}

}  // namespace opscope::client
