#include "opscope/monitor/breadcrumb.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include "opscope/platform/clock.h"
#include "opscope/platform/files.h"
#include "opscope/report/read.h"
#include "opscope/report/write.h"

namespace opscope::monitor {
namespace {

constexpr auto kRelaxedOrder = std::memory_order_relaxed;

// A file holds notes and then a report. Its name ends in its layout's version:
// one note, or 16 in the first version.
constexpr std::string_view kCrumbPrefix = "running-";
constexpr std::string_view kCrumbSuffix = ".crumbs2";
constexpr std::string_view kSixteenCrumbsSuffix = ".crumbs1";
constexpr size_t kNoteBytes = 256;
constexpr size_t kMaxFileBytes = size_t{1} << 20;

// Never freed, so that a signal handler can go through them.
std::array<Crumb, Breadcrumbs::kCrumbs> all_crumbs;

std::atomic<uint64_t> clients_so_far{0};

}  // namespace

std::string_view NameOf(Phase phase) {
  constexpr std::array<std::string_view, 5> kNames = {
      "model_load", "creation", "delegation", "allocation", "inference"};
  return kNames[static_cast<size_t>(phase)];
}

template <size_t kWords>
std::string Crumb::Text<kWords>::Get() const {
  std::array<uint64_t, kWords + 1> bytes = {};
  for (size_t i = 0; i < kWords; ++i) bytes[i] = words[i];
  return reinterpret_cast<const char*>(bytes.data());
}

void Crumb::Save() {
  static_assert(sizeof(Note) == kNoteBytes);
  Breadcrumbs& breadcrumbs = *breadcrumbs_;
  if (breadcrumbs.IsArmed() && !breadcrumbs.Create(*this))
    ++breadcrumbs.failures_;
}

void Crumb::Update() {
  if (file_ != 0 && pwrite(file_ - 1, &note_, kNoteBytes, 0) < 0)
    ++breadcrumbs_.load()->failures_;
}

void Crumb::Release() {
  if (file_.load(kRelaxedOrder) != 0) {
    if (!is_evidence_) unlink(breadcrumbs_.load()->PathOf(*this).data());
    close(file_.exchange(0) - 1);
  }
  breadcrumbs_.store(nullptr, kRelaxedOrder);
  owner_.store(nullptr, std::memory_order_release);
}

Breadcrumbs::Breadcrumbs(const std::string& folder,
                         const report::ReportT& launch)
    : path_start_(folder + "/" + std::string(kCrumbPrefix) +
                  std::to_string(launch.launch) + "-" +
                  std::to_string(++clients_so_far) + "-"),
      launch_bytes_(report::Serialize(launch)) {}

Crumb* Breadcrumbs::Claim(const void* owner, Phase phase,
                          std::string_view model, uint64_t fingerprint) {
  for (Crumb& crumb : all_crumbs) {
    const void* nobody = nullptr;
    if (crumb.owner_.load(kRelaxedOrder) != nullptr ||
        !crumb.owner_.compare_exchange_strong(nobody, owner,
                                              std::memory_order_acquire)) {
      continue;
    }
    crumb.thread_.store(platform::CurrentThread(), kRelaxedOrder);
    crumb.is_evidence_.store(false, kRelaxedOrder);
    crumb.note_.phase.store(static_cast<uint32_t>(phase) + 1, kRelaxedOrder);
    crumb.note_.model.Set(model);
    crumb.note_.fingerprint.store(fingerprint, kRelaxedOrder);
    crumb.SetNode(-1);
    crumb.SetSubgraph(-1);
    crumb.SetOrdinal(-1);
    crumb.SetDelegate("");
    crumb.breadcrumbs_.store(this, std::memory_order_release);
    return &crumb;
  }
  return nullptr;
}

Crumb* Breadcrumbs::FindSetUp(const void* owner) {
  for (Crumb& crumb : all_crumbs) {
    if (crumb.breadcrumbs_ != nullptr && crumb.owner_ == owner &&
        crumb.thread_ == platform::CurrentThread() &&
        crumb.note_.phase <= static_cast<uint32_t>(Phase::kInference)) {
      return &crumb;
    }
  }
  return nullptr;
}

void Breadcrumbs::ReleaseAll(const void* owner) {
  for (Crumb& crumb : all_crumbs) {
    if (crumb.owner_ == owner) crumb.Release();
  }
}

bool Breadcrumbs::IsArmed() const { return is_armed_ && getpid() == process_; }

Breadcrumbs::Path Breadcrumbs::PathOf(const Crumb& crumb) const {
  const auto number = &crumb - all_crumbs.data();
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
      iovec{const_cast<Crumb::Note*>(&crumb.note_), kNoteBytes},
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
  crumb.file_ = file.Release() + 1;
  if (is_armed_) return WriteWhole(crumb, crumb.file_ - 1);
  unlink(path.data());
  return true;
}

// Only a crumb's own thread closes its file, which it may be writing.
void Breadcrumbs::Disarm() {
  is_armed_ = false;
  for (const Crumb& crumb : all_crumbs) {
    if (crumb.breadcrumbs_ == this && crumb.file_ != 0 && !crumb.is_evidence_)
      unlink(PathOf(crumb).data());
  }
}

// The lock would otherwise outlive the parent, and hide its death.
void Breadcrumbs::LeaveFilesToTheParent() const {
  for (Crumb& crumb : all_crumbs) {
    if (crumb.breadcrumbs_ == this && crumb.file_ != 0)
      close(crumb.file_.exchange(0) - 1);
  }
}

void Breadcrumbs::SaveEvidence(Crumb& crumb) const {
  if (!IsArmed()) return;
  crumb.is_evidence_ = true;
  Path path = PathOf(crumb);
  platform::MakeFoldersOf(path.data());
  const int file = open(
      path.data(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
      S_IRUSR | S_IWUSR);
  if (file < 0) return;
  WriteWhole(crumb, file);
  close(file);
}

void Breadcrumbs::RecordCrash() {
  const int callers_errno = errno;
  const auto is_own = [](const Crumb& crumb) {
    return crumb.breadcrumbs_ != nullptr &&
           crumb.thread_ == platform::CurrentThread();
  };
  // A delegate's own threads have no crumbs, and nor has a handler's own
  // thread.
  const bool has_own =
      std::any_of(all_crumbs.begin(), all_crumbs.end(), is_own);
  for (Crumb& crumb : all_crumbs) {
    const Breadcrumbs* breadcrumbs = crumb.breadcrumbs_;
    if (breadcrumbs != nullptr && (!has_own || is_own(crumb)))
      breadcrumbs->SaveEvidence(crumb);
  }
  errno = callers_errno;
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

}  // namespace opscope::monitor
