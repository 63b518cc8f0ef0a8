// One model in one interpreter. Methods throw analysis::Error, with the
// runtime's own words where it gave any.

#ifndef OPSCOPE_CLI_SESSION_H_
#define OPSCOPE_CLI_SESSION_H_

#include <cstdarg>
#include <memory>
#include <string>
#include <vector>

#include "opscope/cli/inputs.h"
#include "opscope/cli/runtime_library.h"

namespace opscope::cli {

class Session : public ModelInputs {
 public:
  // Loads the model. `monitor`, unless null, hears the runtime's messages.
  Session(const RuntimeLibrary& runtime, const std::string& model_path,
          OpscopeMonitor* monitor = nullptr);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  // Creates the interpreter, with cancellation on. Deletes `options`.
  void Create(TfLiteInterpreterOptions* options);
  // Throws only if the interpreter is no longer usable.
  runtime::Status Apply(TfLiteDelegate* delegate);
  std::vector<std::string> SignatureKeys() const;
  // From now on, run this signature instead of the primary subgraph.
  void SelectSignature(const std::string& key);

  size_t input_count() const override;
  std::string InputName(size_t input) const override;
  runtime::Tensor& Input(size_t input) const override;
  void Resize(size_t input, const std::vector<int32_t>& shape) override;
  void Allocate();
  // `bytes` must fill the tensor, unless it holds strings.
  void SetInput(size_t input, const std::string& bytes);

  runtime::Status Invoke();
  // From any thread.
  void Cancel() const;

  const runtime::Tensor& Output(size_t output) const;
  // The bytes of each output.
  std::vector<std::string> Outputs() const;

  // What the runtime has said since the last call of this.
  std::string TakeMessages();

  const TfLiteModel* model() const { return model_.get(); }
  TfLiteInterpreter* interpreter() const { return interpreter_.get(); }

 private:
  static void OnMessage(void* session, const char* format, va_list arguments);
  [[noreturn]] void Fail(const std::string& what);

  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  const RuntimeLibrary& runtime_;
  const std::string model_path_;
  OpscopeMonitor* const monitor_;
  std::string messages_;
  Owned<TfLiteModel> model_{nullptr, runtime_.ModelDelete};
  Owned<TfLiteInterpreter> interpreter_{nullptr, runtime_.InterpreterDelete};
  Owned<TfLiteSignatureRunner> runner_{nullptr, runtime_.SignatureRunnerDelete};
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_SESSION_H_
