// One model in Python's Interpreter, which is the only one in LiteRT's wheel.

#ifndef OPSCOPE_CLI_PYTHON_SESSION_H_
#define OPSCOPE_CLI_PYTHON_SESSION_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/analysis/render/json.h"
#include "opscope/cc/delegate.h"
#include "opscope/cli/interpreter_api.h"
#include "opscope/cli/model_file.h"
#include "opscope/cli/python_host.h"

namespace opscope::cli {

// The host has one at a time. It cannot cancel an inference.
class PythonSession final : public InterpreterApi {
 public:
  // With `has_xnnpack`, the runtime applies that when it allocates, and so
  // after all other delegates. `monitor` may be null.
  PythonSession(const PythonHost& host, const ModelFile& file, int threads,
                bool has_xnnpack, OpscopeMonitor* monitor);
  ~PythonSession() override { host_.call(R"({"do": "close"})", nullptr, 0); }

  runtime::Status Apply(TfLiteDelegate* delegate) override;
  std::vector<std::string> SignatureKeys() const override { return keys_; }
  void SelectSignature(const std::string& key) override;
  size_t input_count() const override { return inputs_.size(); }
  InputSpec DescribeInput(size_t input) const override {
    return inputs_[input];
  }
  void Resize(size_t input, const std::vector<int32_t>& shape) override;
  void Allocate() override;
  void SetInput(size_t input, const std::string& bytes) override;
  runtime::Status Invoke() override;
  void Cancel() const override {}

 private:
  // Nothing if Python raised an error, whose text joins the messages.
  std::optional<analysis::Json> TryCall(const analysis::Json& request,
                                        std::string_view data = "");
  // Fails with `problem`.
  analysis::Json Call(const analysis::Json& request, const std::string& problem,
                      std::string_view data = "");
  void ReadInputs();

  const PythonHost& host_;
  Delegate monitor_delegate_;
  std::vector<std::string> keys_;
  std::vector<InputSpec> inputs_;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_PYTHON_SESSION_H_
