// A TFLite runtime, loaded while the program runs.

#ifndef OPSCOPE_CLI_RUNTIME_LIBRARY_H_
#define OPSCOPE_CLI_RUNTIME_LIBRARY_H_

#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <string>

#include "opscope/c/opscope.h"
#include "opscope/runtime/layouts.h"

struct TfLiteModel;
struct TfLiteInterpreter;
struct TfLiteSignatureRunner;

namespace opscope::cli {

// A shared library. It is never unloaded: runtimes leave threads behind.
class SharedLibrary {
 public:
  // Throws analysis::Error; `role` says what the file should be.
  SharedLibrary(const std::string& path, const char* role);

  const std::string& path() const { return path_; }
  void* handle() const { return handle_; }

  // Null if the library lacks it.
  template <typename Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(FindSymbol(name));
  }

 private:
  void* FindSymbol(const char* name) const;

  std::string path_;
  void* handle_;
};

// The C API's functions, under their names less "TfLite".
class RuntimeLibrary : public SharedLibrary {
 public:
  using ErrorReporter = void(void* user_data, const char* format, va_list args);
  using Options = TfLiteInterpreterOptions;
  using Interpreter = TfLiteInterpreter;
  using Runner = TfLiteSignatureRunner;
  using Status = runtime::Status;
  using Tensor = runtime::Tensor;

  // Throws analysis::Error unless the library has all of them.
  explicit RuntimeLibrary(const std::string& path)
      : SharedLibrary(path, "runtime") {}

  // `path` if it is not empty, or else $OPSCOPE_RUNTIME, which may be.
  static std::string Named(const std::string& path);
  // That, or else the runtime installed with this program.
  static std::string Choose(const std::string& path);
  static RuntimeLibrary Open(const std::string& path) {
    return RuntimeLibrary(Choose(path));
  }

  // OpscopeInterpreterOptionsCreate, on this runtime.
  Options* CreateOptions(OpscopeMonitor* monitor,
                         OpscopeAttachment** attachment = nullptr) const;

#define OPSCOPE_FUNCTION(result, name, ...) \
  result (*const name)(__VA_ARGS__) =       \
      reinterpret_cast<result (*)(__VA_ARGS__)>(Require("TfLite" #name))

  OPSCOPE_FUNCTION(Interpreter*, InterpreterCreate, const TfLiteModel*,
                   const Options*);
  OPSCOPE_FUNCTION(void, InterpreterOptionsSetTelemetryProfiler, Options*,
                   TfLiteTelemetryProfilerStruct*);
  OPSCOPE_FUNCTION(const char*, Version, void);
  OPSCOPE_FUNCTION(TfLiteModel*, ModelCreateFromFileWithErrorReporter,
                   const char*, ErrorReporter*, void*);
  OPSCOPE_FUNCTION(void, ModelDelete, TfLiteModel*);
  OPSCOPE_FUNCTION(Options*, InterpreterOptionsCreate, void);
  OPSCOPE_FUNCTION(void, InterpreterOptionsDelete, Options*);
  OPSCOPE_FUNCTION(void, InterpreterOptionsAddDelegate, Options*,
                   TfLiteDelegate*);
  OPSCOPE_FUNCTION(void, InterpreterOptionsSetNumThreads, Options*, int32_t);
  OPSCOPE_FUNCTION(void, InterpreterOptionsSetErrorReporter, Options*,
                   ErrorReporter*, void*);
  OPSCOPE_FUNCTION(Status, InterpreterOptionsEnableCancellation, Options*,
                   bool);
  OPSCOPE_FUNCTION(void, InterpreterDelete, Interpreter*);
  OPSCOPE_FUNCTION(Status, InterpreterModifyGraphWithDelegate, Interpreter*,
                   TfLiteDelegate*);
  OPSCOPE_FUNCTION(Status, InterpreterAllocateTensors, Interpreter*);
  OPSCOPE_FUNCTION(Status, InterpreterInvoke, Interpreter*);
  OPSCOPE_FUNCTION(Status, InterpreterCancel, const Interpreter*);
  OPSCOPE_FUNCTION(int32_t, InterpreterGetInputTensorCount, const Interpreter*);
  OPSCOPE_FUNCTION(Tensor*, InterpreterGetInputTensor, const Interpreter*,
                   int32_t);
  OPSCOPE_FUNCTION(int32_t, InterpreterGetOutputTensorCount,
                   const Interpreter*);
  OPSCOPE_FUNCTION(const Tensor*, InterpreterGetOutputTensor,
                   const Interpreter*, int32_t);
  OPSCOPE_FUNCTION(Status, InterpreterResizeInputTensor, Interpreter*, int32_t,
                   const int32_t*, int32_t);
  OPSCOPE_FUNCTION(int32_t, InterpreterGetSignatureCount, const Interpreter*);
  OPSCOPE_FUNCTION(const char*, InterpreterGetSignatureKey, const Interpreter*,
                   int32_t);
  OPSCOPE_FUNCTION(Runner*, InterpreterGetSignatureRunner, const Interpreter*,
                   const char*);
  OPSCOPE_FUNCTION(void, SignatureRunnerDelete, Runner*);
  OPSCOPE_FUNCTION(Status, SignatureRunnerAllocateTensors, Runner*);
  OPSCOPE_FUNCTION(Status, SignatureRunnerInvoke, Runner*);
  OPSCOPE_FUNCTION(size_t, SignatureRunnerGetInputCount, const Runner*);
  OPSCOPE_FUNCTION(const char*, SignatureRunnerGetInputName, const Runner*,
                   int32_t);
  OPSCOPE_FUNCTION(Tensor*, SignatureRunnerGetInputTensor, Runner*,
                   const char*);
  OPSCOPE_FUNCTION(size_t, SignatureRunnerGetOutputCount, const Runner*);
  OPSCOPE_FUNCTION(const char*, SignatureRunnerGetOutputName, const Runner*,
                   int32_t);
  OPSCOPE_FUNCTION(const Tensor*, SignatureRunnerGetOutputTensor, const Runner*,
                   const char*);
  OPSCOPE_FUNCTION(Status, SignatureRunnerResizeInputTensor, Runner*,
                   const char*, const int32_t*, int32_t);
  OPSCOPE_FUNCTION(void, TensorRealloc, size_t, Tensor*);

#undef OPSCOPE_FUNCTION

 private:
  using AnyFunction = void (*)();
  AnyFunction Require(const char* name) const;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_RUNTIME_LIBRARY_H_
