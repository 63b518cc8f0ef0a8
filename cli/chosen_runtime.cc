#include "opscope/cli/chosen_runtime.h"

#include <algorithm>
#include <string>

#include "opscope/analysis/model/error.h"
#include "opscope/cli/compiled_run.h"
#include "opscope/cli/model_run.h"
#include "opscope/cli/xnnpack_options.h"

namespace opscope::cli {

ChosenRuntime::ChosenRuntime(const ModelOptions& options,
                             const PythonHost* host) {
  RefuseUnusedOptions(options.delegates, options.delegate_options);
  std::string path = RuntimeLibrary::Named(options.runtime);
  if (path.empty() && host != nullptr && host->call != nullptr) {
    const auto& delegates = options.delegates;
    const XnnpackOptions xnnpack =
        ParseXnnpackOptions(options.delegate_options);
    if (std::count(delegates.begin(), delegates.end(), "xnnpack") == 0 ||
        (xnnpack.flags == 0 && xnnpack.weight_cache.empty())) {
      python_ = host;
      return;
    }
    // Python's Interpreter takes no options for XNNPACK, but CompiledModel
    // does.
    if (host->litert_library == nullptr)
      throw analysis::Error(
          "--delegate-option: XNNPACK's options need LiteRT 2, or a --runtime "
          "with TFLite's C API");
    path = host->litert_library;
  }
  const SharedLibrary library(RuntimeLibrary::Choose(path), "runtime");
  if (CompiledRun::CanUse(library)) {
    litert_ = library;
  } else {
    tflite_.emplace(library.path());
  }
}

std::unique_ptr<Runnable> ChosenRuntime::SetUp(const ModelFile& file,
                                               const ModelOptions& options,
                                               OpscopeMonitor* monitor) const {
  if (litert_)
    return std::make_unique<CompiledRun>(*litert_, file, options, monitor);
  if (tflite_)
    return std::make_unique<ModelRun>(*tflite_, file, options, monitor);
  return std::make_unique<ModelRun>(*python_, file, options, monitor);
}

}  // namespace opscope::cli
