// Files and folders, for the spool and the breadcrumbs.

#ifndef OPSCOPE_PLATFORM_FILES_H_
#define OPSCOPE_PLATFORM_FILES_H_

#include <dirent.h>
#include <unistd.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace opscope::platform {

// Calls `visit` with each name. False if the folder cannot be opened.
template <typename Function>
bool ForEachName(const std::string& folder, Function visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()),
                                                    closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr)
    visit(std::string_view(entry->d_name));
  return listing != nullptr;
}

inline bool HasEnds(std::string_view name, std::string_view prefix,
                    std::string_view suffix) {
  return name.size() >= prefix.size() + suffix.size() &&
         name.substr(0, prefix.size()) == prefix &&
         name.substr(name.size() - suffix.size()) == suffix;
}

// Creates the folder that ends at each slash of `path`, private to the user.
// Async-signal-safe; it changes `path` meanwhile. On failure, `errno` says why.
bool MakeFoldersOf(char* path);

// An open file that no other process or object has locked. The system unlocks
// it if this process dies.
class LockedFile {
 public:
  LockedFile() = default;
  // Never waits. It is false if the file is taken, gone or cannot be opened.
  LockedFile(const char* path, int flags);
  LockedFile(LockedFile&& other) noexcept
      : file_(std::exchange(other.file_, -1)) {}
  LockedFile& operator=(LockedFile&& other) noexcept {
    std::swap(file_, other.file_);
    return *this;
  }
  ~LockedFile();

  explicit operator bool() const { return file_ >= 0; }
  int get() const { return file_; }

  // The caller then closes it.
  int Release() { return std::exchange(file_, -1); }
  // At most `limit` bytes, from its start.
  bool Read(size_t limit, std::string& bytes) const;

 private:
  int file_ = -1;
};

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_FILES_H_
