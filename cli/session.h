// One model in one interpreter, through TFLite's C API.

#ifndef OPSCOPE_CLI_SESSION_H_
#define OPSCOPE_CLI_SESSION_H_

#include <cstdarg>
#include <memory>
#include <string>
#include <vector>

#include "opscope/cli/interpreter_api.h"
#include "opscope/cli/runtime_library.h"

namespace opscope::cli {

class Session : public InterpreterApi {
 public:
  // Loads the model at `path`, which errors call `name`. `monitor`, unless
  // null, hears the runtime's messages.
  Session(const RuntimeLibrary& runtime, const std::string& path,
          const std::string& name = "the model",
          OpscopeMonitor* monitor = nullptr);

  // Creates the interpreter, with cancellation on. Deletes `options`.
  void Create(TfLiteInterpreterOptions* options);

  runtime::Status Apply(TfLiteDelegate* delegate) override;
  std::vector<std::string> SignatureKeys() const override;
  void SelectSignature(const std::string& key) override;
  size_t input_count() const override;
  InputSpec DescribeInput(size_t input) const override;
  void Resize(size_t input, const std::vector<int32_t>& shape) override;
  void Allocate() override;
  void SetInput(size_t input, const std::string& bytes) override;
  runtime::Status Invoke() override;
  void Cancel() const override;

  runtime::Tensor& Input(size_t input) const;
  const runtime::Tensor& Output(size_t output) const;
  // The bytes of each output.
  std::vector<std::string> Outputs() const;

  const TfLiteModel* model() const { return model_.get(); }
  TfLiteInterpreter* interpreter() const { return interpreter_.get(); }

 private:
  static void OnMessage(void* data, const char* format, va_list arguments);
  std::string InputName(size_t input) const;

  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  const RuntimeLibrary& runtime_;
  OpscopeMonitor* const monitor_;
  Owned<TfLiteModel> model_{nullptr, runtime_.ModelDelete};
  Owned<TfLiteInterpreter> interpreter_{nullptr, runtime_.InterpreterDelete};
  Owned<TfLiteSignatureRunner> runner_{nullptr, runtime_.SignatureRunnerDelete};
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_SESSION_H_
