#include "opscope/delegates/intercept/trampolines.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "opscope/delegates/intercept/invoke_interceptor.h"

namespace opscope::delegates {
namespace {

// More than TFLite has kernels.
constexpr size_t kCount = 256;

std::array<std::atomic<runtime::NodeFunction>, kCount> originals;

template <size_t kIndex>
runtime::Status Trampoline(runtime::Context* context, runtime::Node* node) {
  return InvokeInterceptor::Run(
      context, node, originals[kIndex].load(std::memory_order_relaxed));
}

template <size_t... kIndexes>
constexpr std::array<runtime::NodeFunction, kCount> ListTrampolines(
    std::index_sequence<kIndexes...>) {
  return {&Trampoline<kIndexes>...};
}

constexpr auto kTrampolines =
    ListTrampolines(std::make_index_sequence<kCount>());

}  // namespace

runtime::NodeFunction TrampolineFor(runtime::NodeFunction invoke) {
  if (invoke == nullptr) return nullptr;
  // A trampoline comes before the first free place.
  for (size_t i = 0; i < kCount && kTrampolines[i] != invoke; ++i) {
    runtime::NodeFunction original = originals[i];
    if (original == nullptr &&
        originals[i].compare_exchange_strong(original, invoke))
      return kTrampolines[i];
    if (original == invoke) return kTrampolines[i];
  }
  return invoke;
}

bool IsTrampoline(runtime::NodeFunction invoke) {
  return std::find(kTrampolines.begin(), kTrampolines.end(), invoke) !=
         kTrampolines.end();
}

}  // namespace opscope::delegates
