// A model that is ready to run. Only Cancel may be called from another thread.

#ifndef OPSCOPE_CLI_RUNNABLE_H_
#define OPSCOPE_CLI_RUNNABLE_H_

#include <string>
#include <vector>

#include "opscope/cli/inputs.h"
#include "opscope/runtime/layouts.h"

namespace opscope::cli {

struct ModelOptions {
  std::string model;
  std::string runtime;
  std::vector<std::string> delegates;
  std::vector<std::string> delegate_options;
  std::string signature;
  InputOptions inputs;
  int threads = 1;
};

class Runnable {
 public:
  virtual ~Runnable() = default;

  virtual std::vector<std::string> SignatureKeys() const = 0;
  // From now on, runs this signature with random inputs. Throws
  // analysis::Error.
  virtual void SwitchTo(const std::string& key, uint64_t seed) = 0;
  virtual runtime::Status Infer() = 0;
  virtual void Cancel() = 0;
  // What the runtime has said since the last call of this.
  virtual std::string TakeMessages() = 0;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_RUNNABLE_H_
