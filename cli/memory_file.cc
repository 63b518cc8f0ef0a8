#include "opscope/cli/memory_file.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {

MemoryFile::MemoryFile(std::string_view bytes)
    : file_(fdopen(memfd_create("model", MFD_CLOEXEC), "w"), std::fclose) {
  if (file_ == nullptr ||
      std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0) {
    throw analysis::Error("cannot keep a model in memory: {}",
                          std::strerror(errno));
  }
  path_ = "/proc/self/fd/" + std::to_string(fileno(file_.get()));
}

}  // namespace opscope::cli
