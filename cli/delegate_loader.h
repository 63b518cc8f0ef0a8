// Creates the delegates that --delegate names.

#ifndef OPSCOPE_CLI_DELEGATE_LOADER_H_
#define OPSCOPE_CLI_DELEGATE_LOADER_H_

#include <memory>
#include <string>
#include <vector>

#include "opscope/cli/runtime_library.h"

namespace opscope::cli {

using OwnedDelegate =
    std::unique_ptr<TfLiteDelegate, void (*)(TfLiteDelegate*)>;

// `name` is "xnnpack", "gpu", or the path of an external delegate, which gets
// `options`, each "KEY=VALUE". XNNPACK picks out its own. Throws
// analysis::Error.
OwnedDelegate LoadDelegate(const RuntimeLibrary& runtime,
                           const std::string& name, int threads,
                           const std::vector<std::string>& options);

// The same, for a path.
OwnedDelegate LoadPlugin(const std::string& path,
                         const std::vector<std::string>& options);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_DELEGATE_LOADER_H_
