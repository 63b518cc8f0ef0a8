// Tells the next start what a process was doing when it died.
//
// Where drivers crash, in set-up and a placement's first inferences, a monitor
// saves its crumb to a file, which is locked while the work lasts and removed
// at its end. Other crumbs reach a file only if the app's crash handler asks.

#ifndef OPSCOPE_CLIENT_BREADCRUMBS_H_
#define OPSCOPE_CLIENT_BREADCRUMBS_H_

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "opscope/monitor/crumb.h"
#include "opscope/platform/fork_guard.h"
#include "opscope/report/schema.h"

namespace opscope::client {

// Thread-safe.
class Breadcrumbs final : public monitor::CrumbFiles {
 public:
  using Crumb = monitor::Crumb;

  // `launch` is the report that the next start gets; it says whose crash it
  // was. Nothing is saved until they are armed, and nothing in a child of
  // `fork`.
  Breadcrumbs(const std::string& folder, const report::ReportT& launch);
  Breadcrumbs(const Breadcrumbs&) = delete;
  Breadcrumbs& operator=(const Breadcrumbs&) = delete;

  void Arm() { is_armed_ = true; }
  // Removes the files of work in progress. It takes no lock.
  void Disarm();
  // How many could not be saved since the last call.
  uint64_t TakeFailures() { return failures_.exchange(0); }

  void Save(Crumb& crumb) override;
  void Update(Crumb& crumb) override;
  void Remove(Crumb& crumb) override;
  void SaveEvidence(Crumb& crumb) const override;

  // Removes the files of dead processes. For each that died at work, it first
  // hands over its `launch`, with the crashes in its window.
  static void Collect(const std::string& folder,
                      const std::function<void(report::ReportT&)>& visit);

 private:
  // Small enough for a signal handler's stack.
  using Path = std::array<char, 1024>;

  // These three are async-signal-safe.
  bool IsArmed() const;
  // Empty if it is too long.
  Path PathOf(const Crumb& crumb) const;
  bool WriteWhole(const Crumb& crumb, int file) const;

  bool Create(Crumb& crumb) const;
  void LeaveFilesToTheParent() const;
  static void AddCrashes(std::string_view notes, report::ReportT& launch);

  const std::string path_start_;
  const std::string launch_bytes_;
  const pid_t process_ = getpid();
  std::atomic<bool> is_armed_{false};
  std::atomic<uint64_t> failures_{0};
  const platform::ForkHandler fork_handler_{
      [this] { LeaveFilesToTheParent(); }};
};

}  // namespace opscope::client

#endif  // OPSCOPE_CLIENT_BREADCRUMBS_H_
