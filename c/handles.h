// What the C API's opaque types are.

#ifndef OPSCOPE_C_HANDLES_H_
#define OPSCOPE_C_HANDLES_H_

#include <memory>
#include <string>

#include "opscope/c/client.h"
#include "opscope/c/opscope.h"
#include "opscope/c/pipeline.h"
#include "opscope/client/client.h"
#include "opscope/client/monitor.h"
#include "opscope/client/system.h"
#include "opscope/client/trace_files.h"
#include "opscope/profiling/fork_guard.h"

namespace opscope::c {

// A client, as long as it lives and this is the process that made it.
struct ClientLink {
  std::shared_ptr<client::Client> Get() const {
    return launch == client::LaunchId() ? target.lock() : nullptr;
  }

  std::weak_ptr<client::Client> target;
  uint64_t launch = 0;
};

// For a monitor or a tracer, whose making a `fork` must not interrupt.
template <typename T, typename... Arguments>
std::shared_ptr<T> MakeShared(const Arguments&... arguments) {
  const profiling::ForkGuard guard;
  return std::make_shared<T>(arguments...);
}

// Calls the app's transport with the C API's types.
client::otlp::Transport WrapTransport(OpscopeTransport transport, void* data);

}  // namespace opscope::c

struct OpscopeMonitorOptions : opscope::client::MonitorOptions {
  opscope::c::ClientLink client;
};

struct OpscopePipelineOptions {
  opscope::profiling::PipelineOptions pipeline;
  bool has_files = false;
  opscope::client::TraceFileOptions files;
  opscope::c::ClientLink client;
};

// Pipelines and clients that were given the monitor share it.
struct OpscopeMonitor {
  std::shared_ptr<opscope::client::Monitor> shared;
};

struct OpscopePipeline {
  std::shared_ptr<opscope::client::Tracer> shared;
  std::unique_ptr<opscope::client::TraceFiles> files;
};

struct OpscopeBuffer {
  std::string bytes;
};

namespace opscope::c {

inline OpscopeAttachment* Wrap(client::Attachment* attachment) {
  return reinterpret_cast<OpscopeAttachment*>(attachment);
}

inline client::Attachment* Unwrap(OpscopeAttachment* attachment) {
  return reinterpret_cast<client::Attachment*>(attachment);
}

}  // namespace opscope::c

#endif  // OPSCOPE_C_HANDLES_H_
