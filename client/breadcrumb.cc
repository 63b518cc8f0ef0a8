#include "opscope/client/breadcrumb.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>
#include <memory>
#include <new>

#include "opscope/profiling/fork_guard.h"
#include "opscope/report/file.h"

namespace opscope::client {
namespace {

// The layout's version is in the name. A file holds the crumbs, then a report.
constexpr std::string_view kPrefix = "running-";
constexpr std::string_view kSuffix = ".crumbs1";
constexpr size_t kBytes = Breadcrumbs::kCrumbs * sizeof(Crumb);
constexpr size_t kMaxFileBytes = size_t{1} << 20;
static_assert(kBytes == 4096);

Breadcrumbs* all_breadcrumbs = nullptr;

}  // namespace

template <size_t kWords>
std::string Crumb::Text<kWords>::Get() const {
  std::array<uint64_t, kWords + 1> bytes = {};
  for (size_t i = 0; i < kWords; ++i) bytes[i] = words[i];
  return reinterpret_cast<const char*>(bytes.data());
}

std::string_view NameOf(Phase phase) {
  constexpr std::array<std::string_view, 5> kNames = {
      "model_load", "creation", "delegation", "allocation", "inference"};
  return kNames[static_cast<size_t>(phase)];
}

Breadcrumbs::Breadcrumbs() {
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  crumbs_ = static_cast<Crumb*>(memory);
  const profiling::ForkGuard guard;
  profiling::ForkGuard::SetChildAction(&LeaveAllToTheParent);
  next_ = std::exchange(all_breadcrumbs, this);
}

Breadcrumbs::~Breadcrumbs() {
  Disarm();
  const profiling::ForkGuard guard;
  Breadcrumbs** link = &all_breadcrumbs;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  munmap(crumbs_, kBytes);
}

Crumb* Breadcrumbs::Claim(Phase phase, std::string_view model,
                          uint64_t fingerprint) {
  for (Crumb* crumb = crumbs_; crumb < crumbs_ + kCrumbs; ++crumb) {
    uint32_t free = 0;
    if (crumb->phase_.load(std::memory_order_relaxed) != 0 ||
        !crumb->phase_.compare_exchange_strong(free,
                                               static_cast<uint32_t>(phase) + 1,
                                               std::memory_order_acquire)) {
      continue;
    }
    crumb->model_.Set(model);
    crumb->fingerprint_.store(fingerprint, std::memory_order_relaxed);
    crumb->SetNode(-1);
    crumb->SetSubgraph(-1);
    crumb->SetOrdinal(-1);
    crumb->SetDelegate("");
    return crumb;
  }
  return nullptr;
}

// The address stays, so threads at work need not know.
bool Breadcrumbs::MapTo(int file) {
  return mmap(crumbs_, kBytes, PROT_READ | PROT_WRITE,
              MAP_FIXED | (file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANON),
              file, 0) != MAP_FAILED;
}

bool Breadcrumbs::Arm(const std::string& folder,
                      const report::ReportT& launch) {
  const std::string bytes =
      std::string(kBytes, '\0') + report::Serialize(launch);
  const profiling::ForkGuard guard;
  if (file_) return true;
  path_ = folder + "/" + std::string(kPrefix) + std::to_string(launch.launch) +
          "-" + std::to_string(launch.start_unix_ns) + std::string(kSuffix);
  // Another start may sweep the new file away before it is locked.
  for (int tries = 0; tries < 3 && !file_; ++tries)
    file_ = LockedFile(path_, O_RDWR | O_CREAT);
  // Written, not just sized: a page without a block faults on a full disk.
  if (file_ && report::WriteAll(file_.get(), bytes) && MapTo(file_.get()))
    return true;
  unlink(path_.c_str());
  file_ = {};
  MapTo(-1);
  return false;
}

void Breadcrumbs::Disarm() {
  const profiling::ForkGuard guard;
  if (!file_) return;
  MapTo(-1);
  unlink(path_.c_str());
  file_ = {};
}

void Breadcrumbs::LeaveAllToTheParent() {
  for (Breadcrumbs* each = all_breadcrumbs; each != nullptr;
       each = each->next_) {
    if (each->file_) each->MapTo(-1);
    each->file_.Disown();
  }
}

void Breadcrumbs::Collect(const std::string& folder,
                          const std::function<void(report::ReportT&)>& visit) {
  ForEachName(folder, [&](std::string_view name) {
    if (!HasEnds(name, kPrefix, kSuffix)) return;
    const std::string path = folder + "/" + std::string(name);
    const LockedFile file(path, O_RDONLY);
    std::string bytes;
    if (!file || !file.Read(kMaxFileBytes, bytes)) return;
    report::ReportT launch;
    std::string error;
    if (bytes.size() > kBytes &&
        report::Parse(std::string_view(bytes).substr(kBytes), launch, error)) {
      const auto crumbs = std::make_unique<std::array<Crumb, kCrumbs>>();
      std::memcpy(static_cast<void*>(crumbs->data()), bytes.data(), kBytes);
      report::List<report::CrashT>& crashes =
          report::Ensure(launch.window).crashes;
      for (const Crumb& crumb : *crumbs) {
        if (crumb.phase_ - 1 > static_cast<uint32_t>(Phase::kInference))
          continue;
        report::CrashT& crash = report::Append(crashes);
        crash.model = crumb.model_.Get();
        crash.fingerprint = crumb.fingerprint_;
        crash.ordinal = crumb.ordinal_;
        crash.phase =
            NameOf(crash.ordinal > 0 ? Phase::kDelegation
                                     : static_cast<Phase>(crumb.phase_ - 1));
        crash.delegate = crumb.delegate_.Get();
        crash.subgraph = crumb.subgraph_;
        crash.node = crumb.node_;
      }
      if (!crashes.empty()) visit(launch);
    }
    unlink(path.c_str());
  });
}

}  // namespace opscope::client
