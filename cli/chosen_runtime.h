// The runtime on which `profile` runs models.

#ifndef OPSCOPE_CLI_CHOSEN_RUNTIME_H_
#define OPSCOPE_CLI_CHOSEN_RUNTIME_H_

#include <memory>
#include <optional>

#include "opscope/cli/model_file.h"
#include "opscope/cli/python_host.h"
#include "opscope/cli/runnable.h"
#include "opscope/cli/runtime_library.h"

namespace opscope::cli {

class ChosenRuntime {
 public:
  // That of the options or $OPSCOPE_RUNTIME, or else Python's, or else the one
  // installed with the command. `host` may be null. Throws analysis::Error.
  ChosenRuntime(const ModelOptions& options, const PythonHost* host);

  // This and `file` must outlive the result. `monitor` may be null. Throws
  // analysis::Error.
  std::unique_ptr<Runnable> SetUp(const ModelFile& file,
                                  const ModelOptions& options,
                                  OpscopeMonitor* monitor) const;

 private:
  // Exactly one of these is set.
  const PythonHost* python_ = nullptr;
  std::optional<SharedLibrary> litert_;
  std::optional<RuntimeLibrary> tflite_;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_CHOSEN_RUNTIME_H_
