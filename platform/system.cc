#include "opscope/platform/system.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#if defined(__APPLE__)
#include <mach/mach.h>
#endif

#include <array>
#include <cstdlib>
#include <cstring>
#include <random>

#include "opscope/report/hash.h"

namespace opscope::platform {

SmallFile::SmallFile(const char* path) noexcept {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  if (read(file, text_.data(), text_.size() - 1) < 0) text_[0] = '\0';
  close(file);
}

std::optional<uint64_t> ProcessBytes() noexcept {
#if defined(__APPLE__)
  task_vm_info_data_t info;
  mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
  if (task_info(mach_task_self(), TASK_VM_INFO,
                reinterpret_cast<task_info_t>(&info), &count) != KERN_SUCCESS) {
    return std::nullopt;
  }
  return info.phys_footprint;
#else
  const SmallFile file("/proc/self/statm");
  const char* pages = std::strchr(file.text(), ' ');
  if (pages == nullptr) return std::nullopt;
  return std::strtoull(pages, nullptr, 10) * sysconf(_SC_PAGESIZE);
#endif
}

MemoryUse ReadMemoryUse() noexcept {
#if defined(__APPLE__)
  constexpr uint64_t kPeakUnit = 1;
#else
  constexpr uint64_t kPeakUnit = 1024;
#endif
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return {static_cast<uint64_t>(usage.ru_maxrss) * kPeakUnit,
          static_cast<uint64_t>(usage.ru_minflt) * sysconf(_SC_PAGESIZE)};
}

uint64_t LaunchId() {
  static const uint64_t seed = [] {
    std::random_device random;
    return uint64_t{random()} << 32 | random();
  }();
  return report::Hasher().Add(seed).Add(getpid()).value() | 1;
}

}  // namespace opscope::platform
