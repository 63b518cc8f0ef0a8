// What the Python package lends to the command when it runs it in its own
// process. bindings/python/opscope/__main__.py is the other side.

#ifndef OPSCOPE_CLI_PYTHON_HOST_H_
#define OPSCOPE_CLI_PYTHON_HOST_H_

#include <cstddef>

#include "opscope/c/client.h"

namespace opscope::cli {

struct PythonHost {
  // The libLiteRt.so beside Python's runtime; may be null.
  const char* litert_library;
  // Takes a request and returns the reply, both as JSON; the reply is valid
  // until the next call. Null if Python has no runtime.
  const char* (*call)(const char* request, const void* data, size_t size);
  // Runs an inference. Returns null, or the runtime's message.
  const char* (*invoke)();
  // May be null.
  OpscopeTransport transport;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_PYTHON_HOST_H_
