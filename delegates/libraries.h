// Tells which loaded library an address lies in. It asks the dynamic loader, so
// it is for set-up.

#ifndef OPSCOPE_DELEGATES_LIBRARIES_H_
#define OPSCOPE_DELEGATES_LIBRARIES_H_

#include <dlfcn.h>

#include "opscope/runtime/layouts.h"

namespace opscope::delegates {

// The library's base address, or null.
inline const void* LibraryOf(const void* address) {
  Dl_info info = {};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

inline const void* RuntimeLibraryOf(const runtime::Context& context) {
  return LibraryOf(reinterpret_cast<void*>(context.get_execution_plan));
}

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_LIBRARIES_H_
