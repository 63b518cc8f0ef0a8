// What the system says about the calling thread. Nothing here blocks or reads a
// file.

#ifndef OPSCOPE_PLATFORM_THREAD_H_
#define OPSCOPE_PLATFORM_THREAD_H_

#include <array>
#include <cstdint>

namespace opscope::platform {

// Negative if unknown.
int64_t ThreadCpuNs();
int32_t CurrentCore();

struct ThreadIdentity {
  uint32_t id = 0;
  std::array<char, 16> name = {};
};

// As of the thread's first call.
const ThreadIdentity& IdentifyThread();

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_THREAD_H_
