#include "opscope/cli/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/render/format.h"
#include "opscope/cli/files.h"

namespace opscope::cli {
namespace {

using analysis::Error;

constexpr size_t kMaxMessageBytes = 4096;

}  // namespace

Session::Session(const RuntimeLibrary& runtime, const std::string& model_path,
                 OpscopeMonitor* monitor)
    : runtime_(runtime), model_path_(model_path), monitor_(monitor) {
  CheckModelFile(model_path);
  model_.reset(runtime.ModelCreateFromFileWithErrorReporter(model_path.c_str(),
                                                            &OnMessage, this));
  if (model_ == nullptr)
    Fail("is damaged or cut short; export or copy it again");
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
  const std::vector<std::string> keys = SignatureKeys();
  if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
    throw Error("--signature {}: the model has {}{}", key,
                keys.empty() ? "no signatures" : "only ",
                fmt::join(keys, ", "));
  }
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
    Fail("could not be prepared; check --shape and --delegate");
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

std::string Session::TakeMessages() { return std::exchange(messages_, ""); }

void Session::OnMessage(void* session, const char* format, va_list arguments) {
  OpscopeMonitorReportError(static_cast<Session*>(session)->monitor_, format,
                            arguments);
  std::string& messages = static_cast<Session*>(session)->messages_;
  if (messages.size() > kMaxMessageBytes) return;
  std::array<char, 1024> text = {};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  std::string line = text.data();
  std::replace(line.begin(), line.end(), '\n', ' ');
  messages += (messages.empty() ? "" : " ") + line;
}

void Session::Fail(const std::string& what) {
  const std::string messages = TakeMessages();
  constexpr std::string_view kUnresolved = "unresolved custom op: ";
  if (const size_t at = messages.find(kUnresolved); at != std::string::npos) {
    const size_t name = at + kUnresolved.size();
    throw Error(
        "{} has an unresolved custom op, {}, which this runtime lacks. Give a "
        "--delegate that implements it, or monitor the app that registers it "
        "through opscope's C API.",
        model_path_, messages.substr(name, messages.find(". ", name) - name));
  }
  if (messages.find("Select TensorFlow op") != std::string::npos) {
    throw Error(
        "{} uses TensorFlow's own operators. Give the Flex delegate with "
        "--delegate, or monitor the app through opscope's C API.",
        model_path_);
  }
  throw Error("{} {}.{}{}", model_path_, what,
              messages.empty() ? "" : " The runtime says: ", messages);
}

}  // namespace opscope::cli
