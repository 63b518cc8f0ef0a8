#include "opscope/delegates/xnnpack_timers.h"

#include <dlfcn.h>

#include <charconv>
#include <utility>

#include "opscope/profiling/clock.h"

namespace opscope::delegates {
namespace {

#if defined(__linux__) && defined(__LP64__)
constexpr bool kIsKnownPlatform = true;
#else
constexpr bool kIsKnownPlatform = false;
#endif

// TFLite 2.12 to 2.21, and LiteRT, which counts anew, up to 2.4.
bool IsKnownVersion(std::string_view version) {
  if (version.substr(0, 2) != "2.") return false;
  int minor = -1;
  std::from_chars(version.data() + 2, version.data() + version.size(), minor);
  return (minor >= 0 && minor <= 4) || (minor >= 12 && minor <= 21);
}

void* WordOf(const void* partition, uint8_t index) {
  return static_cast<void* const*>(partition)[index];
}

bool IsInALibrary(const void* address) {
  Dl_info info = {};
  return dladdr(address, &info) != 0;
}

}  // namespace

void XnnpackTimers::Find(const void* partition,
                         std::string_view runtime_version) {
  if (state_ != State::kNew) return;
  state_ = State::kRefused;
  if (!kIsKnownPlatform || !IsKnownVersion(runtime_version) ||
      partition == nullptr) {
    return;
  }
  // The unique_ptr comes first, or after one vector. The order of its two words
  // depends on the standard library.
  for (const auto& [deleter, runtime] :
       {std::pair<uint8_t, uint8_t>(0, 1), {1, 0}, {3, 4}, {4, 3}}) {
    if (!IsInALibrary(WordOf(partition, deleter))) continue;
    if (IsInALibrary(WordOf(partition, runtime))) return;
    deleter_ = WordOf(partition, deleter);
    deleter_word_ = deleter;
    runtime_word_ = runtime;
    state_ = State::kOnTrial;
    return;
  }
}

void XnnpackTimers::Stop(const void* partition) {
  if ((state_ != State::kOnTrial && state_ != State::kProven) ||
      running_ != nullptr || partition == nullptr ||
      WordOf(partition, deleter_word_) != deleter_) {
    return;
  }
  auto* runtime =
      static_cast<runtime::XnnpackRuntime*>(WordOf(partition, runtime_word_));
  if (runtime == nullptr || runtime->is_profiling != 1) return;
  running_ = runtime;
  if (state_ == State::kProven) {
    runtime->is_profiling = 0;
  } else {
    trial_start_ns_ = profiling::MonotonicNs();
  }
}

void XnnpackTimers::Resume() {
  runtime::XnnpackRuntime* runtime = std::exchange(running_, nullptr);
  if (runtime == nullptr) return;
  if (state_ == State::kProven) {
    runtime->is_profiling = 1;
    return;
  }
  const uint64_t start_ns =
      static_cast<uint64_t>(runtime->start_seconds) * 1'000'000'000 +
      static_cast<uint64_t>(runtime->start_nanoseconds);
  state_ = start_ns > trial_start_ns_ && start_ns <= profiling::MonotonicNs()
               ? State::kProven
               : State::kRefused;
}

}  // namespace opscope::delegates
