#include "opscope/cli/abort_note.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "opscope/cli/commands.h"

namespace opscope::cli {
namespace {

std::atomic<const char*> runtime_is_doing{nullptr};
std::atomic<bool> another_thread_exits{false};
std::atomic<bool> has_aborted{false};

void OnAbort(int /*signal*/) {
  const char* doing = runtime_is_doing;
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
    : outer_(runtime_is_doing.exchange(doing)) {
  if (outer_ == nullptr) std::signal(SIGABRT, OnAbort);
}

void AbortNote::LeaveExitToAnotherThread() { another_thread_exits = true; }

bool AbortNote::HasAborted() { return has_aborted; }

AbortNote::~AbortNote() {
  if (outer_ == nullptr) std::signal(SIGABRT, SIG_DFL);
  runtime_is_doing = outer_;
}

}  // namespace opscope::cli
