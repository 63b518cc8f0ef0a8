#include "opscope/cli/abort_note.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <new>

#include "opscope/cli/commands.h"

namespace opscope::cli {
namespace {

std::atomic<const char*> doing_here{nullptr};
// With a child, this is in memory that the two share.
std::atomic<const char*>* runtime_is_doing = &doing_here;
std::atomic<bool> another_thread_exits{false};
std::atomic<bool> has_aborted{false};

void OnAbort(int /*signal*/) {
  const char* doing = *runtime_is_doing;
  if (doing == nullptr) return;
  for (const char* text : {"opscope: the runtime or a delegate aborted ", doing,
                           ". Try another --delegate or --runtime.\n"}) {
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
  }
  if (!another_thread_exits) _exit(kExitError);
  // This thread may hold a lock that the other needs.
  constexpr unsigned kSecondsToExit = 30;
  std::signal(SIGALRM, [](int) { _exit(kExitError); });
  alarm(kSecondsToExit);
  has_aborted = true;
  while (true) pause();
}

}  // namespace

AbortNote::AbortNote(const char* doing)
    : outer_(runtime_is_doing->exchange(doing)) {
  if (outer_ == nullptr && runtime_is_doing == &doing_here)
    std::signal(SIGABRT, OnAbort);
}

void AbortNote::LeaveExitToAnotherThread() { another_thread_exits = true; }

bool AbortNote::HasAborted() { return has_aborted; }

void AbortNote::WatchChild() {
  void* shared = mmap(nullptr, sizeof(doing_here), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  runtime_is_doing = new (shared) std::atomic<const char*>(nullptr);
}

const char* AbortNote::LastDoing() { return *runtime_is_doing; }

AbortNote::~AbortNote() {
  if (outer_ == nullptr) std::signal(SIGABRT, SIG_DFL);
  *runtime_is_doing = outer_;
}

}  // namespace opscope::cli
