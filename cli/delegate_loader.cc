#include "opscope/cli/delegate_loader.h"

#include <array>
#include <cstdlib>
#include <functional>
#include <string_view>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {
namespace {

using analysis::Error;

// The built-in delegates' options grow between versions, so the runtime writes
// its defaults into far more room than they need.
struct OversizedOptions {
  alignas(16) std::array<int32_t, 256> words;
};

constexpr std::string_view kHalfOn = "fp16=true";
constexpr std::string_view kHalfOff = "fp16=false";
constexpr int32_t kForceHalfPrecision = 4;

bool WantsHalfPrecision(const std::vector<std::string>& options) {
  bool is_wanted = false;
  for (const std::string& option : options)
    is_wanted = option == kHalfOn || (is_wanted && option != kHalfOff);
  return is_wanted;
}

// They follow XNNPACK's thread count and, from 2.20, its runtime's flags.
// Before, the third word is part of a null pointer.
int32_t& FlagsOf(const RuntimeLibrary& runtime, OversizedOptions& options) {
  const bool is_third = options.words[2] != 0 ||
                        std::strtol(runtime.Version() + 2, nullptr, 10) >= 20;
  return options.words[is_third ? 2 : 1];
}

OwnedDelegate LoadBuiltIn(
    const RuntimeLibrary& runtime, const char* title, const char* defaults_name,
    const std::string& prefix,
    const std::function<void(OversizedOptions&)>& change) {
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
  change(options);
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
                           const std::vector<std::string>& options) {
  if (name == "xnnpack") {
    return LoadBuiltIn(runtime, "XNNPACK",
                       "TfLiteXNNPackDelegateOptionsDefault",
                       "TfLiteXNNPackDelegate", [&](OversizedOptions& own) {
                         if (threads > 0) own.words[0] = threads;
                         if (WantsHalfPrecision(options))
                           FlagsOf(runtime, own) |= kForceHalfPrecision;
                       });
  }
  if (name == "gpu") {
    // On a machine without a display, Mesa needs this to offer OpenGL.
    if (std::getenv("DISPLAY") == nullptr &&
        std::getenv("WAYLAND_DISPLAY") == nullptr) {
      setenv("EGL_PLATFORM", "surfaceless", /*overwrite=*/0);
    }
    return LoadBuiltIn(runtime, "GPU", "TfLiteGpuDelegateOptionsV2Default",
                       "TfLiteGpuDelegateV2", [](OversizedOptions&) {});
  }
  return LoadPlugin(name, options);
}

void RefuseUnusedOptions(const std::vector<std::string>& delegates,
                         const std::vector<std::string>& options) {
  bool has_xnnpack = false;
  for (const std::string& name : delegates) {
    if (name != "xnnpack" && name != "gpu" && name != "none") return;
    has_xnnpack = has_xnnpack || name == "xnnpack";
  }
  for (const std::string& option : options) {
    if (has_xnnpack && (option == kHalfOn || option == kHalfOff)) continue;
    throw Error(
        "--delegate-option {}: no delegate takes it. XNNPACK takes {}; others "
        "are for a plugin.",
        option, kHalfOn);
  }
}

}  // namespace opscope::cli
