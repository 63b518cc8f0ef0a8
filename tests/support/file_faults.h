// Makes opscope's file operations fail on demand.

#ifndef OPSCOPE_TESTS_SUPPORT_FILE_FAULTS_H_
#define OPSCOPE_TESTS_SUPPORT_FILE_FAULTS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace opscope::test {

// While it lives, counts this thread's file operations, and fails the one with
// the number `fail_at`, from 1; with `persist`, all later ones too.
class FileFaults {
 public:
  FileFaults(uint64_t fail_at, bool persist, int error);
  FileFaults(const FileFaults&) = delete;
  FileFaults& operator=(const FileFaults&) = delete;
  ~FileFaults();

  uint64_t count() const { return count_; }
  bool has_fired() const { return count_ >= fail_at_; }

  // The paths that were passed to `open`, in order.
  const std::vector<std::string>& opened() const { return opened_; }

  static void NoteOpen(const char* path);
  // Whether the next operation fails; if so, it sets `errno`.
  static bool Fails();

 private:
  uint64_t count_ = 0;
  std::vector<std::string> opened_;
  const uint64_t fail_at_;
  const bool persist_;
  const int error_;
};

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_FILE_FAULTS_H_
