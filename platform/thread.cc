#include "opscope/platform/thread.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#if defined(__linux__)
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include <ctime>

namespace opscope::platform {

int64_t ThreadCpuNs() {
  timespec time = {};
  if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) != 0) return -1;
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

int32_t CurrentCore() {
#if defined(__linux__)
  return sched_getcpu();
#else
  return -1;
#endif
}

const ThreadIdentity& IdentifyThread() {
  thread_local ThreadIdentity identity;
  if (identity.id != 0) return identity;
#if defined(__linux__)
  identity.id = static_cast<uint32_t>(syscall(SYS_gettid));
  prctl(PR_GET_NAME, identity.name.data());
#else
  identity.id = pthread_mach_thread_np(pthread_self());
  pthread_getname_np(pthread_self(), identity.name.data(),
                     identity.name.size());
#endif
  return identity;
}

}  // namespace opscope::platform
