#include "opscope/platform/exit.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "opscope/platform/clock.h"
#include "opscope/platform/mutex.h"

// Of the C++ ABI. Unlike atexit, they let a handler be taken out again.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" int __cxa_atexit(void (*handler)(void*), void* argument, void* tag);
extern "C" void __cxa_finalize(void* tag);
// NOLINTEND(bugprone-reserved-identifier)

namespace opscope::platform {
namespace {

struct KeptObject {
  const void* object;
  const KeptObject* next;
};

std::atomic<uintptr_t> exiting_thread{0};
std::atomic<void (*)()> exit_action{nullptr};
std::atomic<const KeptObject*> kept_objects{nullptr};

ForkSafeMutex watch_mutex;
char watch_tag;
// Taking a handler out runs it.
thread_local bool is_taking_out = false;

void OnExit(void* /*argument*/) {
  uintptr_t nobody = 0;
  if (is_taking_out ||
      !exiting_thread.compare_exchange_strong(nobody, CurrentThread())) {
    return;
  }
  if (const auto action = exit_action.load()) action();
}

void TakeOutHandler() {
  is_taking_out = true;
  __cxa_finalize(&watch_tag);
  is_taking_out = false;
}

// Covers the moment in which the other handler is moving, and runs too if the
// library that holds this code is unloaded.
void OnExitOrUnload() {
  OnExit(nullptr);
  TakeOutHandler();
}

}  // namespace

void WatchForExit() {
  if (IsExiting()) return;
  const std::lock_guard lock(watch_mutex);
  [[maybe_unused]] static const int registered = std::atexit(OnExitOrUnload);
  TakeOutHandler();
  __cxa_atexit(OnExit, nullptr, &watch_tag);
}

void SetExitAction(void (*action)()) { exit_action = action; }

bool IsExiting() { return exiting_thread != 0; }

bool IsThisThreadExiting() { return exiting_thread == CurrentThread(); }

void KeepForEver(const void* object) {
  if (auto* kept = new (std::nothrow) KeptObject{object, nullptr})
    kept->next = kept_objects.exchange(kept);
}

}  // namespace opscope::platform
