#include "opscope/cli/abort_note.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "opscope/cli/commands.h"

namespace opscope::cli {
namespace {

std::atomic<const char*> runtime_is_doing{nullptr};

void OnAbort(int /*signal*/) {
  const char* doing = runtime_is_doing;
  if (doing == nullptr) return;
  for (const char* text : {"opscope: the runtime or a delegate aborted ", doing,
                           ". Try another --delegate or --runtime.\n"}) {
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
  }
  _exit(kExitError);
}

}  // namespace

AbortNote::AbortNote(const char* doing)
    : outer_(runtime_is_doing.exchange(doing)) {
  if (outer_ == nullptr) std::signal(SIGABRT, OnAbort);
}

AbortNote::~AbortNote() {
  if (outer_ == nullptr) std::signal(SIGABRT, SIG_DFL);
  runtime_is_doing = outer_;
}

}  // namespace opscope::cli
