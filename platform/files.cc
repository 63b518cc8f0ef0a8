#include "opscope/platform/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace opscope::platform {

bool MakeFoldersOf(char* path) {
  bool exists = true;
  for (char* slash = std::strchr(path + 1, '/'); slash != nullptr;
       slash = std::strchr(slash + 1, '/')) {
    *slash = '\0';
    // A sandbox may refuse a parent that is there, so only the last one counts.
    exists = mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
    *slash = '/';
  }
  return exists;
}

LockedFile::LockedFile(const char* path, int flags)
    : file_(open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                 S_IRUSR | S_IWUSR)) {
  // Its last holder may have removed or renamed it since it was opened.
  struct stat opened = {};
  struct stat named = {};
  if (file_ >= 0 &&
      (flock(file_, LOCK_EX | LOCK_NB) != 0 || fstat(file_, &opened) != 0 ||
       lstat(path, &named) != 0 || opened.st_ino != named.st_ino ||
       !S_ISREG(opened.st_mode))) {
    close(Release());
  }
}

LockedFile::~LockedFile() {
  if (file_ < 0) return;
  flock(file_, LOCK_UN);  // A child of `fork` may share it.
  close(file_);
}

bool LockedFile::Read(size_t limit, std::string& bytes) const {
  struct stat status = {};
  if (fstat(file_, &status) != 0) return false;
  bytes.resize(std::min<uint64_t>(status.st_size, limit));
  return pread(file_, bytes.data(), bytes.size(), 0) ==
         static_cast<ssize_t>(bytes.size());
}

}  // namespace opscope::platform
