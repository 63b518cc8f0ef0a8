#include "opscope/cli/runtime_library.h"

#include <dlfcn.h>
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/lsan_interface.h>
#endif

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {

using analysis::Error;
namespace fs = std::filesystem;

SharedLibrary::SharedLibrary(const std::string& path, const char* role)
    : path_(path) {
  // dlopen looks for a bare name everywhere but in the current folder.
  std::error_code ignored;
  const std::string file =
      fs::exists(path, ignored) ? fs::absolute(path).string() : path;
#if defined(__SANITIZE_ADDRESS__)
  const __lsan::ScopedDisabler initializers_may_leak;  // TFLite 2.18's do.
#endif
  handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    throw Error("cannot load the {} {}: {}", role, path, dlerror());
  }
}

void* SharedLibrary::FindSymbol(const char* name) const {
  return dlsym(handle_, name);
}

std::string RuntimeLibrary::Named(const std::string& path) {
  const char* variable = std::getenv("OPSCOPE_RUNTIME");
  return path.empty() && variable != nullptr ? variable : path;
}

std::string RuntimeLibrary::Choose(const std::string& path) {
  if (std::string named = Named(path); !named.empty()) return named;
  const fs::path installed = (fs::read_symlink("/proc/self/exe").parent_path() /
                              OPSCOPE_INSTALLED_RUNTIME)
                                 .lexically_normal();
  if (fs::exists(installed)) return installed;
  throw Error(
      "no TFLite runtime was installed with opscope. Give --runtime, or set "
      "OPSCOPE_RUNTIME, to a library with TFLite's C API, such as "
      "libtensorflowlite_c.so, or to LiteRT's libLiteRt.so. In opscope's "
      "sources, scripts/fetch gets one.");
}

RuntimeLibrary::Options* RuntimeLibrary::CreateOptions(
    OpscopeMonitor* monitor, OpscopeAttachment** attachment) const {
  return OpscopeInterpreterOptionsCreateWith(
      monitor, InterpreterOptionsCreate, InterpreterOptionsSetTelemetryProfiler,
      InterpreterOptionsAddDelegate, Version(), attachment);
}

RuntimeLibrary::AnyFunction RuntimeLibrary::Require(const char* name) const {
  if (const AnyFunction function = Find<void()>(name)) return function;
  throw Error(
      "{} {}: it lacks {}. Give --runtime a build of TFLite 2.12 or later that "
      "exports the C API and its telemetry hook, such as "
      "libtensorflowlite_c.so.",
      path(),
      std::string_view(name) == "TfLiteInterpreterCreate"
          ? "is not a TFLite C runtime"
          : "is a runtime without the telemetry hook",
      name);
}

}  // namespace opscope::cli
