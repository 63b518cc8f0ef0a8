#include "opscope/cli/compiled_run.h"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/render/format.h"
#include "opscope/c/litert.h"
#include "opscope/cli/interpreter_api.h"
#include "opscope/cli/xnnpack_options.h"
#include "opscope/runtime/names.h"

namespace opscope::cli {
namespace {

using analysis::Error;
using runtime::litert::TensorType;

// The library does not tell its version, but the wheel around it does.
std::string VersionBeside(const std::string& library) {
  std::ifstream file(
      std::filesystem::path(library).replace_filename("__init__.py"));
  std::string start;
  std::string version;
  std::getline(std::getline(file, start, '"'), version, '"');
  return start == "__version__ = " ? version : "";
}

std::string CpuOptions(const ModelOptions& options) {
  bool has_xnnpack = false;
  for (const std::string& delegate : options.delegates) {
    if (delegate != "xnnpack" && delegate != "none") {
      throw Error(
          "--delegate {}: LiteRT's CompiledModel is monitored only on the CPU. "
          "Give xnnpack or none, or a --runtime with TFLite's C API.",
          delegate);
    }
    has_xnnpack = has_xnnpack || delegate == "xnnpack";
  }
  std::string toml = fmt::format("num_threads = {}\n", options.threads);
  if (!has_xnnpack) return toml + "kernel_mode = \"builtin\"\n";
  const XnnpackOptions xnnpack = ParseXnnpackOptions(options.delegate_options);
  // They replace the defaults, of which 8 is for dense layers whose weights are
  // not constant.
  constexpr int32_t kDefaultFlags = XnnpackOptions::kQuantizedFlags | 8;
  if (xnnpack.flags != 0)
    toml += fmt::format("flags = {}\n", kDefaultFlags | xnnpack.flags);
  if (xnnpack.weight_cache.empty()) return toml;
  if (xnnpack.weight_cache.find_first_of("\"\n") != std::string::npos)
    throw Error(
        "--delegate-option weight_cache: LiteRT takes no path with a quote or "
        "a line break");
  return toml +
         fmt::format("weight_cache_file_path = \"{}\"\n", xnnpack.weight_cache);
}

}  // namespace

bool CompiledRun::CanUse(const SharedLibrary& library) {
  return library.Find<void()>("TfLiteInterpreterCreate") == nullptr &&
         library.Find<void()>("LiteRtCreateCompiledModel") != nullptr;
}

template <typename... Arguments>
bool CompiledRun::Try(const char* name, Arguments... arguments) const {
  auto* function = library_.Find<runtime::litert::Status(Arguments...)>(
      (std::string("LiteRt") + name).c_str());
  if (function == nullptr)
    throw Error("the runtime {} lacks LiteRt{}", library_.path(), name);
  return function(arguments...) == 0;
}

template <typename... Arguments>
void CompiledRun::Call(const char* name, Arguments... arguments) const {
  if (!Try(name, arguments...))
    throw Error(
        "{} could not be set up: LiteRt{} failed, as the runtime says above",
        file_.path(), name);
}

template <typename Result, typename... Arguments>
Result CompiledRun::Get(const char* name, Arguments... arguments) const {
  Result result = {};
  Call(name, arguments..., &result);
  return result;
}

CompiledRun::Handle CompiledRun::Own(void* handle, const char* destroy) const {
  return {handle, library_.Find<void(void*)>(
                      (std::string("LiteRt") + destroy).c_str())};
}

CompiledRun::CompiledRun(const SharedLibrary& library, const ModelFile& file,
                         const ModelOptions& options, OpscopeMonitor* monitor,
                         const std::string& runtime_options)
    : library_(library), file_(file), monitor_(monitor) {
  const std::string& path = file.PathToLoad();
  LiteRtEnvironmentT* environment = nullptr;
  if (monitor == nullptr) {
    Call("CreateEnvironment", 0, static_cast<void*>(nullptr), &environment);
  } else if (OpscopeLiteRtCreateEnvironment(
                 monitor, library.handle(),
                 VersionBeside(library.path()).c_str(), 0, nullptr,
                 &environment) != kOpscopeOk) {
    throw Error("{}: {}", library.path(), OpscopeLastError());
  }
  environment_ = Own(environment, "DestroyEnvironment");

  OpscopeMonitorBeginPhase(monitor, kOpscopePhaseModelLoad, nullptr);
  void* model = nullptr;
  if (!Try("CreateModelFromFile", environment, path.c_str(), &model))
    throw Error(
        "LiteRT's CompiledModel cannot load {}, as it says above. Give a "
        "--runtime with TFLite's C API, or leave --runtime out.",
        file_.path());
  model_ = Own(model, "DestroyModel");
  OpscopeMonitorEndPhase(monitor);
  Compile(options, runtime_options);

  Prepare(options.signature, options.inputs);
}

void CompiledRun::SwitchTo(const std::string& key, uint64_t seed) {
  Prepare(key, {{}, {}, {}, seed});
}

void CompiledRun::Prepare(const std::string& key, const InputOptions& inputs) {
  SelectSignature(key);
  inputs_.resize(Get<size_t>("GetNumSignatureInputs", signature_));
  for (size_t i = 0; i < inputs_.size(); ++i) CreateInput(i);
  values_ = ShapeInputs(inputs, *this);
  FillInputs(inputs.seed, *this,
             DomainsOf(file_, Get<const char*>("GetSignatureKey", signature_),
                       InputNames()),
             values_);
  outputs_.clear();
  CreateOutputs();
}

void CompiledRun::Compile(const ModelOptions& options,
                          const std::string& runtime_options) {
  const Handle settings = Own(Get<void*>("CreateOptions"), "DestroyOptions");
  Call("SetOptionsHardwareAccelerators", settings.get(), runtime::litert::kCpu);
  const auto add = [&](const char* name, const std::string& text) {
    void (*const release)(void*) = std::free;
    Call(
        "AddOpaqueOptions", settings.get(),
        Get<void*>("CreateOpaqueOptions", name, strdup(text.c_str()), release));
  };
  add("xnnpack", CpuOptions(options));      // In 2.1.6.
  add("cpu_options", CpuOptions(options));  // In 2.4.1.
  if (!runtime_options.empty()) add("runtime_options_string", runtime_options);
  OpscopeMonitorBeginPhase(monitor_, kOpscopePhaseCreation, nullptr);
  compiled_ = Own(Get<void*>("CreateCompiledModel", environment_.get(),
                             model_.get(), settings.get()),
                  "DestroyCompiledModel");
  OpscopeMonitorEndPhase(monitor_);
  bool (*const is_set)(void*) = [](void* flag) {
    return static_cast<std::atomic<bool>*>(flag)->load();
  };
  Call("SetCompiledModelCancellationFunction", compiled_.get(), &is_cancelled_,
       is_set);
}

std::vector<std::string> CompiledRun::SignatureKeys() const {
  std::vector<std::string> keys(
      Get<size_t>("GetNumModelSignatures", model_.get()));
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = Get<const char*>(
        "GetSignatureKey", Get<void*>("GetModelSignature", model_.get(), i));
  }
  return keys;
}

void CompiledRun::SelectSignature(const std::string& key) {
  const std::vector<std::string> keys = SignatureKeys();
  signature_index_ = key.empty() ? 0 : FindSignature(keys, key);
  signature_ = Get<void*>("GetModelSignature", model_.get(), signature_index_);
}

CompiledRun::Handle CompiledRun::CreateBuffer(const TensorType& type,
                                              void* requirements) const {
  if (runtime::TypeName(type.element) == "string")
    throw Error(
        "{} takes or gives strings; for those, give a --runtime with TFLite's "
        "C API",
        file_.path());
  return Own(Get<void*>("CreateManagedTensorBufferFromRequirements",
                        environment_.get(), &type, requirements),
             "DestroyTensorBuffer");
}

void CompiledRun::CreateInput(size_t input) {
  auto type = Get<TensorType>(
      "GetRankedTensorType",
      Get<void*>("GetSignatureInputTensorByIndex", signature_, input));
  Call("GetCompiledModelInputTensorLayout", compiled_.get(), signature_index_,
       input, &type.layout);
  Slot& slot = inputs_[input];
  slot.buffer =
      CreateBuffer(type, Get<void*>("GetCompiledModelInputBufferRequirements",
                                    compiled_.get(), signature_index_, input));
  slot.spec = {
      Get<const char*>("GetSignatureInputName", signature_, input),
      runtime::TypeName(type.element),
      {type.layout.dimensions, type.layout.dimensions + type.layout.rank},
      Get<size_t>("GetTensorBufferPackedSize", slot.buffer.get())};
}

void CompiledRun::Resize(size_t input, const std::vector<int32_t>& shape) {
  if (shape.size() > runtime::litert::Layout::kMaxRank ||
      !Try("CompiledModelResizeInputTensorNonStrict", compiled_.get(),
           signature_index_, input, shape.data(), shape.size()))
    throw Error("{} does not take the shape {}", file_.path(),
                analysis::FormatShape(shape));
  CreateInput(input);
}

void CompiledRun::CreateOutputs() {
  std::vector<runtime::litert::Layout> layouts(
      Get<size_t>("GetNumSignatureOutputs", signature_));
  Call("GetCompiledModelOutputTensorLayouts", compiled_.get(), signature_index_,
       layouts.size(), layouts.data(), /*update_allocation=*/true);
  for (size_t i = 0; i < layouts.size(); ++i) {
    auto type = Get<TensorType>(
        "GetRankedTensorType",
        Get<void*>("GetSignatureOutputTensorByIndex", signature_, i));
    type.layout = layouts[i];
    outputs_.push_back(CreateBuffer(
        type, Get<void*>("GetCompiledModelOutputBufferRequirements",
                         compiled_.get(), signature_index_, i)));
  }
}

runtime::Status CompiledRun::Infer() {
  constexpr int32_t kForWriting = 1;
  std::vector<void*> inputs(inputs_.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = inputs_[i].buffer.get();
    char* data = nullptr;
    Call("LockTensorBuffer", inputs[i], &data, kForWriting);
    values_[i].copy(data, inputs_[i].spec.bytes);
    Call("UnlockTensorBuffer", inputs[i]);
  }
  std::vector<void*> outputs(outputs_.size());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = outputs_[i].get();
  auto* run = library_.Find<runtime::litert::Status(
      void*, size_t, size_t, void**, size_t, void**)>("LiteRtRunCompiledModel");
  OpscopeMonitorBeginCall(monitor_);
  const runtime::litert::Status status =
      run(compiled_.get(), signature_index_, inputs.size(), inputs.data(),
          outputs.size(), outputs.data());
  OpscopeMonitorEndCall(monitor_);
  return status == 0 ? runtime::kOk : runtime::kError;
}

}  // namespace opscope::cli
