#include "opscope/tests/support/file_faults.h"

#include <dirent.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <cerrno>

namespace opscope::test {
namespace {

thread_local FileFaults* current = nullptr;

}  // namespace

FileFaults::FileFaults(uint64_t fail_at, bool persist, int error)
    : fail_at_(fail_at), persist_(persist), error_(error) {
  current = this;
}

FileFaults::~FileFaults() { current = nullptr; }

void FileFaults::NoteOpen(const char* path) {
  if (current != nullptr) current->opened_.emplace_back(path);
}

bool FileFaults::Fails() {
  if (current == nullptr) return false;
  ++current->count_;
  if (current->count_ != current->fail_at_ &&
      !(current->persist_ && current->has_fired()))
    return false;
  errno = current->error_;
  return true;
}

}  // namespace opscope::test

// The linker's --wrap sends this program's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define OPSCOPE_WRAP(result, name, failure, parameters, arguments)       \
  extern "C" result __real_##name parameters;                            \
  extern "C" result __wrap_##name parameters {                           \
    return opscope::test::FileFaults::Fails() ? failure                  \
                                              : __real_##name arguments; \
  }

OPSCOPE_WRAP(ssize_t, write, -1, (int file, const void* data, size_t size),
             (file, data, size))
OPSCOPE_WRAP(ssize_t, pread, -1, (int file, void* data, size_t size, off_t at),
             (file, data, size, at))
OPSCOPE_WRAP(ssize_t, pwrite, -1,
             (int file, const void* data, size_t size, off_t at),
             (file, data, size, at))
OPSCOPE_WRAP(ssize_t, writev, -1, (int file, const iovec* parts, int count),
             (file, parts, count))
OPSCOPE_WRAP(int, rename, -1, (const char* from, const char* to), (from, to))
OPSCOPE_WRAP(int, unlink, -1, (const char* path), (path))
OPSCOPE_WRAP(int, mkdir, -1, (const char* path, mode_t mode), (path, mode))
OPSCOPE_WRAP(int, flock, -1, (int file, int operation), (file, operation))
OPSCOPE_WRAP(DIR*, opendir, nullptr, (const char* path), (path))

extern "C" int __real_open(const char* path, int flags, int mode);
extern "C" int __wrap_open(const char* path, int flags, int mode) {
  opscope::test::FileFaults::NoteOpen(path);
  return opscope::test::FileFaults::Fails() ? -1
                                            : __real_open(path, flags, mode);
}

extern "C" int __real_close(int file);
extern "C" int __wrap_close(int file) {
  const int result = __real_close(file);
  return opscope::test::FileFaults::Fails() ? -1 : result;
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
