// What the C API's opaque types are.

#ifndef OPSCOPE_C_HANDLES_H_
#define OPSCOPE_C_HANDLES_H_

#include <functional>
#include <memory>
#include <string>

#include "opscope/c/client.h"
#include "opscope/c/opscope.h"
#include "opscope/c/pipeline.h"
#include "opscope/client/client.h"
#include "opscope/monitor/monitor.h"
#include "opscope/monitor/trace_files.h"
#include "opscope/platform/fork_guard.h"
#include "opscope/platform/system.h"

namespace opscope::c {

// Adds a new monitor or pipeline reporter to a client; null without one. As a
// function, it lets an app that has no client link none.
template <typename Source>
using AddToClient = std::function<void(const std::shared_ptr<Source>&)>;

// For a monitor or a pipeline reporter, whose making a `fork` must not
// interrupt.
template <typename T, typename... Arguments>
std::shared_ptr<T> MakeShared(const Arguments&... arguments) {
  const platform::ForkGuard guard;
  return std::make_shared<T>(arguments...);
}

// Calls the app's transport with the C API's types.
client::otlp::Transport WrapTransport(OpscopeTransport transport, void* data);

}  // namespace opscope::c

struct OpscopeMonitorOptions : opscope::monitor::MonitorOptions {
  opscope::c::AddToClient<opscope::monitor::Monitor> add_to_client;
};

struct OpscopePipelineOptions {
  opscope::profiling::PipelineOptions pipeline;
  bool has_files = false;
  opscope::monitor::TraceFileOptions files;
  opscope::c::AddToClient<opscope::monitor::PipelineReporter> add_to_client;
};

// Pipelines and clients that were given the monitor share it.
struct OpscopeMonitor {
  std::shared_ptr<opscope::monitor::Monitor> shared;
};

struct OpscopePipeline {
  std::shared_ptr<opscope::monitor::PipelineReporter> shared;
  std::unique_ptr<opscope::monitor::TraceFiles> files;
};

struct OpscopeBuffer {
  std::string bytes;
};

namespace opscope::c {

inline OpscopeAttachment* Wrap(monitor::Attachment* attachment) {
  return reinterpret_cast<OpscopeAttachment*>(attachment);
}

inline monitor::Attachment* Unwrap(OpscopeAttachment* attachment) {
  return reinterpret_cast<monitor::Attachment*>(attachment);
}

}  // namespace opscope::c

#endif  // OPSCOPE_C_HANDLES_H_
