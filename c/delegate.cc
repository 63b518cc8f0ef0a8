#include "opscope/c/delegate.h"

#include "opscope/c/errors.h"
#include "opscope/c/handles.h"
#include "opscope/monitor/monitor_delegate.h"
#include "opscope/platform/exit.h"

TfLiteDelegate* OpscopeDelegateCreate(OpscopeMonitor* monitor,
                                      const char* runtime_version) {
  if (monitor == nullptr)
    return opscope::c::Null(kOpscopeInvalidArgument, "the monitor is null");
  return opscope::c::GuardedNew([&] {
    auto* created = new opscope::monitor::MonitorDelegate(
        monitor->shared, opscope::profiling::BoundedName(runtime_version));
    return reinterpret_cast<TfLiteDelegate*>(created->delegate());
  });
}

void OpscopeDelegateDelete(TfLiteDelegate* delegate) {
  if (delegate == nullptr) return;
  opscope::platform::DeleteUnlessExiting(
      static_cast<opscope::monitor::MonitorDelegate*>(
          reinterpret_cast<opscope::runtime::Delegate*>(delegate)->data));
}
