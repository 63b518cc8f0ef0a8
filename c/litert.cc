// LiteRT applies its accelerators in the order of their registration. So ours,
// whose delegate is the monitor, goes first, and XNNPACK's is registered again.

#include "opscope/c/litert.h"

#include <dlfcn.h>

#include <memory>
#include <string>
#include <vector>

#include "opscope/c/delegate.h"
#include "opscope/c/errors.h"
#include "opscope/c/handles.h"
#include "opscope/runtime/litert.h"

namespace {

namespace litert = opscope::runtime::litert;
using litert::AcceleratorDefinition;
using litert::Status;
using opscope::c::Fail;

// What our accelerator holds.
struct Source {
  // False if the library lacks the function, or it fails.
  template <typename... Arguments>
  bool Call(const char* name, Arguments... arguments) const {
    auto* function =
        reinterpret_cast<Status (*)(Arguments...)>(dlsym(library, name));
    return function != nullptr && function(arguments...) == 0;
  }

  void* library;
  OpscopeMonitor monitor;
  std::string runtime_version;
};

// LiteRT exports no getter for an accelerator's data, which is its first word.
Source& SourceOf(void* accelerator) {
  return **static_cast<Source**>(accelerator);
}

Status CreateDelegate(void* /*runtime_context*/, void* /*environment*/,
                      void* accelerator, void* options, void** wrapper) {
  Source& source = SourceOf(accelerator);
  int32_t hardware = 0;
  if (!source.Call("LiteRtGetOptionsHardwareAccelerators", options,
                   &hardware) ||
      (hardware & ~litert::kCpu) != 0) {
    Fail(kOpscopeFailedPrecondition,
         "opscope monitors a CompiledModel only on the CPU; compile for a GPU "
         "or NPU in a plain environment");
    return litert::kUnsupported;
  }
  TfLiteDelegate* delegate =
      OpscopeDelegateCreate(&source.monitor, source.runtime_version.c_str());
  *wrapper = nullptr;  // LiteRT then goes on without it.
  if (delegate != nullptr && !source.Call("LiteRtWrapDelegate", delegate,
                                          &OpscopeDelegateDelete, wrapper))
    OpscopeDelegateDelete(delegate);
  return 0;
}

constexpr AcceleratorDefinition kOurs = {0,
                                         [](void*, const char** name) {
                                           *name = "opscope";
                                           return 0;
                                         },
                                         [](void*, litert::Version* version) {
                                           *version = {1, 0, 0};
                                           return 0;
                                         },
                                         [](void*, int32_t* hardware) {
                                           *hardware = litert::kCpu;
                                           return 0;
                                         },
                                         [](void*, bool* compiles) {
                                           *compiles = false;
                                           return 0;
                                         },
                                         CreateDelegate};

// Null unless it is laid out as in a tested version.
const AcceleratorDefinition* FindXnnpack(void* library) {
  const auto find = [&](const char* name) {
    void* variable = dlsym(library, name);
    return variable != nullptr
               ? *static_cast<const AcceleratorDefinition**>(variable)
               : nullptr;
  };
  // An environment of ours would go without it.
  if (find("LiteRtStaticLinkedAcceleratorYnnpackDef") != nullptr)
    return nullptr;
  if (const auto* found = find("LiteRtStaticLinkedAcceleratorXnnpackDef"))
    return found->header == AcceleratorDefinition::kHeader241 ? found : nullptr;
  // 2.1.4 and 2.1.5 have 2.1.6's header, but their LiteRtWrapDelegate takes no
  // deleter. That came together with this function.
  if (dlsym(library, "LiteRtDestroyDelegateWrapper") == nullptr) return nullptr;
  const auto* found = find("LiteRtStaticLinkedAcceleratorCpuDef");
  return found != nullptr && found->header == AcceleratorDefinition::kHeader216
             ? found
             : nullptr;
}

bool Register(const Source& api, void* environment,
              const AcceleratorDefinition& definition,
              std::unique_ptr<Source> data) {
  void* accelerator = nullptr;
  if (!api.Call("LiteRtCreateAccelerator", &accelerator)) return false;
  if (!api.Call("LiteRtSetAcceleratorGetName", accelerator,
                definition.get_name) ||
      !api.Call("LiteRtSetAcceleratorGetVersion", accelerator,
                definition.get_version) ||
      !api.Call("LiteRtSetAcceleratorGetHardwareSupport", accelerator,
                definition.get_hardware) ||
      !api.Call("LiteRtSetDelegateFunction", accelerator,
                definition.create_delegate) ||
      !api.Call("LiteRtSetIsAcceleratorDelegateResponsibleForJitCompilation",
                accelerator, definition.compiles_just_in_time)) {
    api.Call("LiteRtDestroyAccelerator", accelerator);
    return false;
  }
  void (*release)(void*) = [](void* source) {
    delete static_cast<Source*>(source);
  };
  Source* const source = data.release();
  return api.Call("LiteRtRegisterAccelerator", environment, accelerator, source,
                  release) &&
         (source == nullptr || &SourceOf(accelerator) == source);
}

}  // namespace

OpscopeStatus OpscopeLiteRtCreateEnvironment(
    OpscopeMonitor* monitor, void* library, const char* runtime_version,
    int option_count, const void* options, LiteRtEnvironmentT** environment) {
  if (environment != nullptr) *environment = nullptr;
  if (monitor == nullptr || environment == nullptr || option_count < 0 ||
      (options == nullptr && option_count > 0))
    return opscope::c::Invalid(
        "the monitor, the options or the result is null");
  return opscope::c::Guarded([&] {
    const Source api = {
        library != nullptr ? library : RTLD_DEFAULT, *monitor,
        std::string(opscope::profiling::BoundedName(runtime_version))};
    const AcceleratorDefinition* xnnpack = FindXnnpack(api.library);
    if (xnnpack == nullptr)
      return Fail(kOpscopeFailedPrecondition,
                  "this LiteRT is not known to be safe to monitor; opscope "
                  "knows the internals of 2.1.6 and 2.4.1");

    using Option = litert::EnvironmentOption;
    std::vector<Option> all = {{Option::kAutoRegister, {Option::kInteger, 0}}};
    for (int i = 0; i < option_count; ++i) {
      const Option& option = static_cast<const Option*>(options)[i];
      if (option.tag != Option::kAutoRegister) all.push_back(option);
    }
    auto source = std::make_unique<Source>(api);
    void* created = nullptr;
    if (!api.Call("LiteRtCreateEnvironment", static_cast<int>(all.size()),
                  all.data(), &created))
      return opscope::c::Invalid("LiteRT could not create the environment");
    size_t registered = 0;
    if (!api.Call("LiteRtGetNumAccelerators", created, &registered) ||
        registered != 0 || !Register(api, created, kOurs, std::move(source)) ||
        !Register(api, created, *xnnpack, nullptr)) {
      reinterpret_cast<void (*)(void*)>(
          dlsym(api.library, "LiteRtDestroyEnvironment"))(created);
      return Fail(kOpscopeFailedPrecondition,
                  "this LiteRT did not take opscope's accelerator; opscope "
                  "knows the internals of 2.1.6 and 2.4.1");
    }
    *environment = static_cast<LiteRtEnvironmentT*>(created);
    return kOpscopeOk;
  });
}
