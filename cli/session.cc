#include "opscope/cli/session.h"

#include <array>
#include <cstdio>

#include "opscope/analysis/render/format.h"
#include "opscope/runtime/names.h"

namespace opscope::cli {

Session::Session(const RuntimeLibrary& runtime, const std::string& path,
                 const std::string& name, OpscopeMonitor* monitor)
    : InterpreterApi(name), runtime_(runtime), monitor_(monitor) {
  model_.reset(runtime.ModelCreateFromFileWithErrorReporter(path.c_str(),
                                                            &OnMessage, this));
  if (model_ == nullptr) Fail(kNotLoaded);
}

void Session::Create(TfLiteInterpreterOptions* options) {
  runtime_.InterpreterOptionsSetErrorReporter(options, &OnMessage, this);
  runtime_.InterpreterOptionsEnableCancellation(options, true);
  interpreter_.reset(runtime_.InterpreterCreate(model_.get(), options));
  runtime_.InterpreterOptionsDelete(options);
  if (interpreter_ == nullptr) {
    Fail("could not be set up; try a newer --runtime");
  }
}

runtime::Status Session::Apply(TfLiteDelegate* delegate) {
  const runtime::Status status =
      runtime_.InterpreterModifyGraphWithDelegate(interpreter(), delegate);
  if (status == runtime::kError)
    Fail("could not be prepared; check --shape, or try --delegate none");
  return status;
}

std::vector<std::string> Session::SignatureKeys() const {
  std::vector<std::string> keys(
      runtime_.InterpreterGetSignatureCount(interpreter()));
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = runtime_.InterpreterGetSignatureKey(interpreter(),
                                                  static_cast<int32_t>(i));
  }
  return keys;
}

void Session::SelectSignature(const std::string& key) {
  FindSignature(SignatureKeys(), key);
  runner_.reset(
      runtime_.InterpreterGetSignatureRunner(interpreter(), key.c_str()));
  if (runner_ == nullptr) Fail("could not open the signature " + key);
}

size_t Session::input_count() const {
  return runner_ ? runtime_.SignatureRunnerGetInputCount(runner_.get())
                 : runtime_.InterpreterGetInputTensorCount(interpreter());
}

std::string Session::InputName(size_t input) const {
  const char* name = runner_ ? runtime_.SignatureRunnerGetInputName(
                                   runner_.get(), static_cast<int32_t>(input))
                             : Input(input).name;
  return name != nullptr ? name : "";
}

runtime::Tensor& Session::Input(size_t input) const {
  return runner_ ? *runtime_.SignatureRunnerGetInputTensor(
                       runner_.get(), InputName(input).c_str())
                 : *runtime_.InterpreterGetInputTensor(
                       interpreter(), static_cast<int32_t>(input));
}

InputSpec Session::DescribeInput(size_t input) const {
  const runtime::Tensor& tensor = Input(input);
  const runtime::Ints shape(tensor.dims);
  return {InputName(input),
          runtime::TypeName(tensor.type),
          {shape.begin(), shape.end()},
          tensor.bytes};
}

void Session::Resize(size_t input, const std::vector<int32_t>& shape) {
  const auto rank = static_cast<int32_t>(shape.size());
  const runtime::Status status =
      runner_
          ? runtime_.SignatureRunnerResizeInputTensor(
                runner_.get(), InputName(input).c_str(), shape.data(), rank)
          : runtime_.InterpreterResizeInputTensor(
                interpreter(), static_cast<int32_t>(input), shape.data(), rank);
  if (status != runtime::kOk) {
    Fail("does not take the shape " + analysis::FormatShape(shape));
  }
}

void Session::Allocate() {
  if ((runner_ ? runtime_.SignatureRunnerAllocateTensors(runner_.get())
               : runtime_.InterpreterAllocateTensors(interpreter())) !=
      runtime::kOk) {
    Fail(kNotPrepared);
  }
}

void Session::SetInput(size_t input, const std::string& bytes) {
  runtime::Tensor& tensor = Input(input);
  if (tensor.allocation_type == runtime::kDynamic) {
    runtime_.TensorRealloc(bytes.size(), &tensor);
  }
  if (tensor.data != nullptr) {
    bytes.copy(static_cast<char*>(tensor.data), tensor.bytes);
  }
}

runtime::Status Session::Invoke() {
  return runner_ ? runtime_.SignatureRunnerInvoke(runner_.get())
                 : runtime_.InterpreterInvoke(interpreter());
}

void Session::Cancel() const { runtime_.InterpreterCancel(interpreter()); }

const runtime::Tensor& Session::Output(size_t output) const {
  const auto index = static_cast<int32_t>(output);
  return runner_ ? *runtime_.SignatureRunnerGetOutputTensor(
                       runner_.get(), runtime_.SignatureRunnerGetOutputName(
                                          runner_.get(), index))
                 : *runtime_.InterpreterGetOutputTensor(interpreter(), index);
}

std::vector<std::string> Session::Outputs() const {
  std::vector<std::string> outputs(
      runner_ ? runtime_.SignatureRunnerGetOutputCount(runner_.get())
              : runtime_.InterpreterGetOutputTensorCount(interpreter()));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const runtime::Tensor& tensor = Output(i);
    if (tensor.data == nullptr) continue;
    outputs[i].assign(static_cast<const char*>(tensor.data), tensor.bytes);
  }
  return outputs;
}

void Session::OnMessage(void* data, const char* format, va_list arguments) {
  auto& session = *static_cast<Session*>(data);
  OpscopeMonitorReportError(session.monitor_, format, arguments);
  std::array<char, 1024> text = {};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  session.AddMessage(text.data());
}

}  // namespace opscope::cli
