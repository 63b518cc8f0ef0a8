#include "opscope/monitor/crumb.h"

#include <cerrno>

#include "opscope/platform/clock.h"

namespace opscope::monitor {
namespace {

constexpr auto kRelaxedOrder = std::memory_order_relaxed;

std::array<Crumb, Crumb::kCount> all_crumbs;

}  // namespace

std::string_view NameOf(Phase phase) {
  constexpr std::array<std::string_view, 5> kNames = {
      "model_load", "creation", "delegation", "allocation", "inference"};
  return kNames[static_cast<size_t>(phase)];
}

std::array<Crumb, Crumb::kCount>& Crumb::All() { return all_crumbs; }

[[gnu::hot]] Crumb* Crumb::Claim(const void* owner, CrumbFiles& files,
                                 Phase phase, std::string_view model,
                                 uint64_t fingerprint) {
  for (Crumb& crumb : all_crumbs) {
    const void* nobody = nullptr;
    if (crumb.owner_.load(kRelaxedOrder) != nullptr ||
        !crumb.owner_.compare_exchange_strong(nobody, owner,
                                              std::memory_order_acquire)) {
      continue;
    }
    crumb.thread_.store(platform::CurrentThread(), kRelaxedOrder);
    crumb.file_.is_evidence.store(false, kRelaxedOrder);
    crumb.note_.phase.store(static_cast<uint32_t>(phase) + 1, kRelaxedOrder);
    crumb.note_.model.Set(model);
    crumb.note_.fingerprint.store(fingerprint, kRelaxedOrder);
    crumb.SetNode(-1);
    crumb.SetSubgraph(-1);
    crumb.SetOrdinal(-1);
    crumb.SetDelegate("");
    crumb.files_.store(&files, std::memory_order_release);
    return &crumb;
  }
  return nullptr;
}

Crumb* Crumb::FindSetUp(const void* owner) {
  for (Crumb& crumb : all_crumbs) {
    if (crumb.files_ != nullptr && crumb.owner_ == owner &&
        crumb.thread_ == platform::CurrentThread() &&
        crumb.note_.phase <= static_cast<uint32_t>(Phase::kInference)) {
      return &crumb;
    }
  }
  return nullptr;
}

void Crumb::ReleaseAll(const void* owner) {
  for (Crumb& crumb : all_crumbs) {
    if (crumb.owner_ == owner) crumb.Release();
  }
}

void Crumb::RecordCrash() {
  const int callers_errno = errno;
  const auto is_own = [](const Crumb& crumb) {
    return crumb.files_ != nullptr &&
           crumb.thread_ == platform::CurrentThread();
  };
  // A delegate's own threads have no crumbs, and nor has a handler's own
  // thread.
  const bool has_own =
      std::any_of(all_crumbs.begin(), all_crumbs.end(), is_own);
  for (Crumb& crumb : all_crumbs) {
    const CrumbFiles* files = crumb.files_;
    if (files != nullptr && (!has_own || is_own(crumb)))
      files->SaveEvidence(crumb);
  }
  errno = callers_errno;
}

}  // namespace opscope::monitor
