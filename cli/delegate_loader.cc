#include "opscope/cli/delegate_loader.h"

#include <array>
#include <cstdlib>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {
namespace {

using analysis::Error;

// The built-in delegates' options grow between versions, so the runtime writes
// its defaults into far more room than they need.
struct OversizedOptions {
  alignas(16) std::array<int32_t, 256> words;
};

OwnedDelegate LoadBuiltIn(const RuntimeLibrary& runtime, const char* title,
                          const char* defaults_name, const std::string& prefix,
                          int first_field) {
  auto* defaults = runtime.Find<OversizedOptions()>(defaults_name);
  auto* create = runtime.Find<TfLiteDelegate*(const OversizedOptions*)>(
      (prefix + "Create").c_str());
  auto* destroy =
      runtime.Find<void(TfLiteDelegate*)>((prefix + "Delete").c_str());
  if (defaults == nullptr || create == nullptr || destroy == nullptr) {
    throw Error(
        "the runtime {} has no {} delegate. Give --runtime one that has, or "
        "choose another --delegate.",
        runtime.path(), title);
  }
  OversizedOptions options = defaults();
  if (first_field > 0) options.words[0] = first_field;
  OwnedDelegate delegate(create(&options), destroy);
  if (delegate == nullptr) throw Error("the {} delegate did not start", title);
  return delegate;
}

OwnedDelegate LoadPlugin(const std::string& path,
                         const std::vector<std::string>& options) {
  if (path.find_first_of("/.") == std::string::npos) {
    throw Error("--delegate {}: give xnnpack, gpu, none, or a plugin's path",
                path);
  }
  const SharedLibrary plugin(path, "delegate");
  auto* create = plugin.Find<TfLiteDelegate*(
      const char* const*, const char* const*, size_t, void (*)(const char*))>(
      "tflite_plugin_create_delegate");
  auto* destroy =
      plugin.Find<void(TfLiteDelegate*)>("tflite_plugin_destroy_delegate");
  if (create == nullptr || destroy == nullptr) {
    throw Error(
        "{} is not an external delegate: it must export "
        "tflite_plugin_create_delegate and tflite_plugin_destroy_delegate",
        path);
  }
  std::vector<std::string> pairs = options;
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      throw Error("--delegate-option {}: give KEY=VALUE", pair);
    }
    pair[equals] = '\0';
    keys.push_back(pair.c_str());
    values.push_back(pair.c_str() + equals + 1);
  }
  static thread_local std::string reason;
  reason = "it gave no reason";
  OwnedDelegate delegate(
      create(keys.data(), values.data(), keys.size(),
             [](const char* text) { reason = text != nullptr ? text : ""; }),
      destroy);
  if (delegate == nullptr) {
    throw Error("the delegate {} did not start: {}", path, reason);
  }
  return delegate;
}

}  // namespace

OwnedDelegate LoadDelegate(const RuntimeLibrary& runtime,
                           const std::string& name, int threads,
                           const std::vector<std::string>& plugin_options) {
  if (name == "xnnpack") {  // Its first option is the number of threads.
    return LoadBuiltIn(runtime, "XNNPACK",
                       "TfLiteXNNPackDelegateOptionsDefault",
                       "TfLiteXNNPackDelegate", threads);
  }
  if (name == "gpu") {
    // On a machine without a display, Mesa needs this to offer OpenGL.
    if (std::getenv("DISPLAY") == nullptr &&
        std::getenv("WAYLAND_DISPLAY") == nullptr) {
      setenv("EGL_PLATFORM", "surfaceless", /*overwrite=*/0);
    }
    return LoadBuiltIn(runtime, "GPU", "TfLiteGpuDelegateOptionsV2Default",
                       "TfLiteGpuDelegateV2", 0);
  }
  return LoadPlugin(name, plugin_options);
}

}  // namespace opscope::cli
