// Notices that the process is exiting, before the app's globals are destroyed:
// other threads run on meanwhile, so from then on nothing of ours is freed.
// Thread-safe.

#ifndef OPSCOPE_PLATFORM_EXIT_H_
#define OPSCOPE_PLATFORM_EXIT_H_

namespace opscope::platform {

// Exit handlers and destructors run in the reverse order of their making. This
// puts ours ahead of all so far, so call it when a handle is put to use: a
// global that holds the handle has been made by then.
void WatchForExit();

// Has `action` called once, on the exiting thread.
void SetExitAction(void (*action)());

bool IsExiting();
bool IsThisThreadExiting();

// Keeps `object` reachable, so that a leak checker does not report it.
void KeepForEver(const void* object);

template <typename T>
void DeleteUnlessExiting(T* object) {
  if (IsExiting()) return KeepForEver(object);
  delete object;
}

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_EXIT_H_
