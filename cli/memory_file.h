// A file that is only in memory, for a runtime that wants a path.

#ifndef OPSCOPE_CLI_MEMORY_FILE_H_
#define OPSCOPE_CLI_MEMORY_FILE_H_

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace opscope::cli {

class MemoryFile {
 public:
  // Throws analysis::Error.
  explicit MemoryFile(std::string_view bytes);

  // Valid in this process, while the object lives.
  const std::string& path() const { return path_; }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string path_;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_MEMORY_FILE_H_
