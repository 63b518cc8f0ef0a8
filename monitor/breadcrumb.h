// Tells the next start what a process was doing when it died.
//
// Work in progress is noted in memory, in a crumb. Where drivers crash, in
// set-up and a placement's first inferences, the crumb is also saved to a file,
// which is locked while the work lasts and removed at its end. Other crumbs
// reach a file only if the app's crash handler asks.

#ifndef OPSCOPE_MONITOR_BREADCRUMB_H_
#define OPSCOPE_MONITOR_BREADCRUMB_H_

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "opscope/platform/fork_guard.h"
#include "opscope/report/schema.h"

namespace opscope::monitor {

// The first four are the app's marks.
enum class Phase : uint8_t {
  kModelLoad,
  kCreation,
  kDelegation,
  kAllocation,
  kInference
};

std::string_view NameOf(Phase phase);

class Breadcrumbs;

// One piece of work. Its methods are for the thread that claimed it; the
// setters only store to memory.
class alignas(64) Crumb {
 public:
  static constexpr size_t kMaxModelBytes = 136;

  void SetNode(int64_t node) {
    note_.node.store(static_cast<int32_t>(node), std::memory_order_relaxed);
  }
  void SetSubgraph(int64_t subgraph) {
    note_.subgraph.store(static_cast<int32_t>(subgraph),
                         std::memory_order_relaxed);
  }
  void SetOrdinal(int32_t ordinal) {
    note_.ordinal.store(ordinal, std::memory_order_relaxed);
  }
  void SetDelegate(std::string_view name) { note_.delegate.Set(name); }

  // Writes it to a new file, without syncing. It allocates nothing.
  void Save();
  // Saves it again, if it has been saved.
  void Update();
  // Removes the file, if there is one.
  void Release();

 private:
  friend class Breadcrumbs;

  // Longer text is cut.
  template <size_t kWords>
  struct Text {
    void Set(std::string_view text) {
      for (std::atomic<uint64_t>& word : words) {
        uint64_t bytes = 0;
        text.remove_prefix(
            text.copy(reinterpret_cast<char*>(&bytes), sizeof(bytes)));
        word.store(bytes, std::memory_order_relaxed);
        if (bytes == 0) return;
      }
    }
    std::string Get() const;

    std::array<std::atomic<uint64_t>, kWords> words;
  };

  // What a file holds; docs/report-format.md gives the layout.
  struct Note {
    // One more than its Phase; 0 for none.
    std::atomic<uint32_t> phase;
    std::atomic<int32_t> node;
    std::atomic<int32_t> subgraph;
    std::atomic<int32_t> ordinal;
    std::atomic<uint64_t> fingerprint;
    Text<12> delegate;
    Text<kMaxModelBytes / 8> model;
  };

  Note note_;
  // Null while it is free.
  std::atomic<const void*> owner_;
  // Null until the note is filled in.
  std::atomic<Breadcrumbs*> breadcrumbs_;
  std::atomic<uintptr_t> thread_;
  // One more than the descriptor of its file; 0 for none.
  std::atomic<int> file_;
  // The app has crashed, so the file stays even if the work ends.
  std::atomic<bool> is_evidence_;
};

// Where one client's crumbs are saved. Thread-safe.
class Breadcrumbs {
 public:
  // In the whole process, at one time.
  static constexpr size_t kCrumbs = 64;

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

  // Never blocks. Null if all are in use. `owner` must release its crumbs
  // before this object is destroyed.
  Crumb* Claim(const void* owner, Phase phase, std::string_view model,
               uint64_t fingerprint);
  // The one that this thread has claimed for a phase of set-up, or null.
  static Crumb* FindSetUp(const void* owner);
  static void ReleaseAll(const void* owner);

  // Saves this thread's crumbs for good or, if it has none, those of all
  // threads. Async-signal-safe.
  static void RecordCrash();

  // Removes the files of dead processes. For each that died at work, it first
  // hands over its `launch`, with the crashes in its window.
  static void Collect(const std::string& folder,
                      const std::function<void(report::ReportT&)>& visit);

 private:
  friend class Crumb;

  // Small enough for a signal handler's stack.
  using Path = std::array<char, 1024>;

  // These four are async-signal-safe.
  bool IsArmed() const;
  // Empty if it is too long.
  Path PathOf(const Crumb& crumb) const;
  bool WriteWhole(const Crumb& crumb, int file) const;
  void SaveEvidence(Crumb& crumb) const;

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

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_BREADCRUMB_H_
