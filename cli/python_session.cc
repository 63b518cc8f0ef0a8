#include "opscope/cli/python_session.h"

#include <cstdint>
#include <utility>

#include "opscope/analysis/render/format.h"

namespace opscope::cli {

using analysis::Json;

PythonSession::PythonSession(const PythonHost& host, const ModelFile& file,
                             int threads, bool has_xnnpack,
                             OpscopeMonitor* monitor)
    : InterpreterApi(file.path()), host_(host) {
  // A path need not be UTF-8, so it is no part of the JSON.
  const Json version =
      Call({{"do", "open"}, {"threads", threads}, {"has_xnnpack", has_xnnpack}},
           kNotLoaded, file.PathToLoad());
  if (monitor != nullptr) {
    monitor_delegate_.reset(
        OpscopeDelegateCreate(monitor, version.get<std::string>().c_str()));
    if (monitor_delegate_ == nullptr ||
        Apply(monitor_delegate_.get()) != runtime::kOk)
      Fail(kNotPrepared);
  }
  for (const ModelFile::Signature& signature : file.signatures())
    keys_.push_back(signature.key);
  ReadInputs();
}

std::optional<Json> PythonSession::TryCall(const Json& request,
                                           std::string_view data) {
  const Json reply = Json::parse(
      host_.call(analysis::Dump(request).c_str(), data.data(), data.size()));
  if (reply.contains("result")) return std::make_optional(reply.at("result"));
  AddMessage(reply.at("error").get<std::string>());
  return std::nullopt;
}

Json PythonSession::Call(const Json& request, const std::string& problem,
                         std::string_view data) {
  std::optional<Json> result = TryCall(request, data);
  if (!result) Fail(problem);
  return *std::move(result);
}

void PythonSession::ReadInputs() {
  inputs_.clear();
  for (const Json& input : Call({{"do", "describe_inputs"}},
                                "has an input that Python cannot give")) {
    inputs_.push_back({input.at("name").get<std::string>(),
                       input.at("type").get<std::string>(),
                       input.at("shape").get<std::vector<int32_t>>(),
                       input.at("bytes").get<size_t>()});
  }
}

runtime::Status PythonSession::Apply(TfLiteDelegate* delegate) {
  return TryCall({{"do", "apply"},
                  {"delegate", reinterpret_cast<uintptr_t>(delegate)}})
             ? runtime::kOk
             : runtime::kDelegateError;
}

void PythonSession::SelectSignature(const std::string& key) {
  FindSignature(keys_, key);
  Call({{"do", "select"}, {"key", key}}, "could not open the signature " + key);
  ReadInputs();
}

void PythonSession::Resize(size_t input, const std::vector<int32_t>& shape) {
  Call({{"do", "resize"}, {"position", input}, {"shape", shape}},
       "does not take the shape " + analysis::FormatShape(shape));
  ReadInputs();
}

void PythonSession::Allocate() { Call({{"do", "allocate"}}, kNotPrepared); }

void PythonSession::SetInput(size_t input, const std::string& bytes) {
  Call({{"do", "set_input"}, {"position", input}},
       "does not take its input " + inputs_[input].name, bytes);
}

runtime::Status PythonSession::Invoke() {
  const char* error = host_.invoke();
  if (error == nullptr) return runtime::kOk;
  AddMessage(error);
  return runtime::kError;
}

}  // namespace opscope::cli
