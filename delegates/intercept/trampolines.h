// Functions that stand in for a node's `invoke`, and call it through the
// InvokeInterceptor of whichever subgraph runs them. They hold no state but the
// function that each stands for, so the runtime may copy them and keep them for
// ever. Thread-safe.

#ifndef OPSCOPE_DELEGATES_INTERCEPT_TRAMPOLINES_H_
#define OPSCOPE_DELEGATES_INTERCEPT_TRAMPOLINES_H_

#include "opscope/runtime/layouts.h"

namespace opscope::delegates {

// `invoke` itself if it is null or a trampoline, or if none is left.
runtime::NodeFunction TrampolineFor(runtime::NodeFunction invoke);

bool IsTrampoline(runtime::NodeFunction invoke);

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_INTERCEPT_TRAMPOLINES_H_
