// Notes work in progress in memory, so that a client can tell the next start
// what a process was doing when it died.

#ifndef OPSCOPE_MONITOR_CRUMB_H_
#define OPSCOPE_MONITOR_CRUMB_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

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

class Crumb;

// Where a client saves crumbs. Thread-safe, and none of it allocates.
class CrumbFiles {
 public:
  virtual void Save(Crumb& crumb) = 0;
  // These two are for one that has a file.
  virtual void Update(Crumb& crumb) = 0;
  virtual void Remove(Crumb& crumb) = 0;
  // For good, since the app has crashed. Async-signal-safe.
  virtual void SaveEvidence(Crumb& crumb) const = 0;

 protected:
  ~CrumbFiles() = default;
};

// One piece of work. Its methods are for the thread that claimed it; the
// setters only store to memory.
class alignas(64) Crumb {
 public:
  // In the whole process, at one time.
  static constexpr size_t kCount = 64;
  static constexpr size_t kMaxModelBytes = 136;

  // Longer text is cut.
  template <size_t kBytes>
  struct Text {
    void Set(std::string_view text) {
      const size_t size = std::min(text.size(), kBytes);
      for (size_t i = 0; i < size; ++i)
        bytes[i].store(text[i], std::memory_order_relaxed);
      if (size < kBytes) bytes[size].store('\0', std::memory_order_relaxed);
    }
    std::string Get() const {
      return std::string(bytes.begin(),
                         std::find(bytes.begin(), bytes.end(), '\0'));
    }

    std::array<std::atomic<char>, kBytes> bytes;
  };

  // What a file holds; docs/report-format.md gives the layout.
  struct Note {
    // One more than its Phase; 0 for none.
    std::atomic<uint32_t> phase;
    std::atomic<int32_t> node;
    std::atomic<int32_t> subgraph;
    std::atomic<int32_t> ordinal;
    std::atomic<uint64_t> fingerprint;
    Text<96> delegate;
    Text<kMaxModelBytes> model;
  };

  // It belongs to the CrumbFiles.
  struct File {
    // One more than its descriptor; 0 for none.
    std::atomic<int> descriptor;
    // The app has crashed, so the file stays even if the work ends.
    std::atomic<bool> is_evidence;
  };

  // They are never freed, so that a signal handler can go through them.
  static std::array<Crumb, kCount>& All();
  // Never blocks. Null if all are in use. `owner` must release its crumbs
  // before `files` is destroyed.
  static Crumb* Claim(const void* owner, CrumbFiles& files, Phase phase,
                      std::string_view model, uint64_t fingerprint);
  // The one that this thread has claimed for a phase of set-up, or null.
  static Crumb* FindSetUp(const void* owner);
  static void ReleaseAll(const void* owner);
  // Saves this thread's crumbs for good or, if it has none, those of all
  // threads. Async-signal-safe.
  static void RecordCrash();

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

  // Writes it to a new file, without syncing.
  void Save() { files_.load()->Save(*this); }
  // Saves it again, if it has been saved.
  void Update() {
    if (file_.descriptor != 0) files_.load()->Update(*this);
  }
  // Removes the file, if there is one.
  void Release() {
    if (file_.descriptor.load(std::memory_order_relaxed) != 0)
      files_.load()->Remove(*this);
    files_.store(nullptr, std::memory_order_relaxed);
    owner_.store(nullptr, std::memory_order_release);
  }

  // These three are for any thread.
  bool IsSavedBy(const CrumbFiles& files) const {
    return files_ == &files && file_.descriptor != 0;
  }
  const Note& note() const { return note_; }
  File& file() { return file_; }

 private:
  // Null while it is free.
  std::atomic<const void*> owner_;
  // Null until the note is filled in.
  std::atomic<CrumbFiles*> files_;
  std::atomic<uintptr_t> thread_;
  File file_;
  Note note_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_CRUMB_H_
