// Sets a model up as the command's options say, marking each phase.

#ifndef OPSCOPE_CLI_MODEL_RUN_H_
#define OPSCOPE_CLI_MODEL_RUN_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "opscope/cli/delegate_loader.h"
#include "opscope/cli/model_file.h"
#include "opscope/cli/python_host.h"
#include "opscope/cli/runnable.h"
#include "opscope/cli/session.h"

namespace opscope::cli {

// Use it on one thread, as the OpenGL delegate demands.
class ModelRun final : public Runnable {
 public:
  // `monitor` may be null. A delegate that fails to apply is left out, as an
  // app would leave it. They throw analysis::Error.
  ModelRun(const RuntimeLibrary& runtime, const ModelFile& file,
           const ModelOptions& options, OpscopeMonitor* monitor);
  ModelRun(const PythonHost& host, const ModelFile& file,
           const ModelOptions& options, OpscopeMonitor* monitor);

  std::vector<std::string> SignatureKeys() const override {
    return session_->SignatureKeys();
  }
  void SwitchTo(const std::string& key, uint64_t seed) override;
  runtime::Status Infer() override;
  void Cancel() override { session_->Cancel(); }
  std::string TakeMessages() override { return session_->TakeMessages(); }
  // Only after the first constructor.
  Session& session() { return static_cast<Session&>(*session_); }

 private:
  template <typename Function>
  void InPhase(OpscopePhase phase, const std::string& label, Function work);
  // `load` gives the delegate of that name.
  void SetUp(const ModelOptions& options,
             const std::function<OwnedDelegate(const std::string&)>& load);
  void Fill(const std::string& signature, uint64_t seed);

  const ModelFile& file_;
  OpscopeMonitor* const monitor_;
  std::vector<OwnedDelegate> delegates_;
  std::unique_ptr<InterpreterApi> session_;
  std::vector<std::string> inputs_;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_MODEL_RUN_H_
