// How the C API's functions check their arguments, and fail.

#ifndef OPSCOPE_C_ERRORS_H_
#define OPSCOPE_C_ERRORS_H_

#include <cstddef>
#include <cstring>
#include <exception>
#include <optional>
#include <string_view>

#include "opscope/c/opscope.h"
#include "opscope/profiling/limits.h"

namespace opscope::c {

inline constexpr char kNoOptions[] = "the options are null";

// Sets this thread's last error, and returns `status`.
OpscopeStatus Fail(OpscopeStatus status, std::string_view message) noexcept;

inline OpscopeStatus Invalid(std::string_view message) noexcept {
  return Fail(kOpscopeInvalidArgument, message);
}

// A C caller can pass any integer, which C++ may not read as the enum.
template <typename Ours, typename Theirs>
std::optional<Ours> Convert(const Theirs& value, Theirs highest) {
  uint32_t number = 0;
  static_assert(sizeof(value) == sizeof(number));
  std::memcpy(&number, &value, sizeof(number));
  if (number > highest) return std::nullopt;
  return static_cast<Ours>(number);
}

inline bool IsName(const char* text,
                   size_t max_bytes = profiling::kMaxNameBytes) {
  return text != nullptr && *text != '\0' &&
         strnlen(text, max_bytes + 1) <= max_bytes;
}

// What `make` returns, or null if it runs out of memory.
template <typename Function>
auto GuardedNew(Function make) noexcept -> decltype(make()) {
  try {
    return make();
  } catch (const std::exception&) {
    Fail(kOpscopeOutOfMemory, "out of memory");
    return nullptr;
  }
}

// Sets this thread's last error, for a function that returns a pointer.
inline std::nullptr_t Null(OpscopeStatus status,
                           std::string_view message) noexcept {
  Fail(status, message);
  return nullptr;
}

// Runs `body`, which returns a status, and lets no exception out. The library
// throws only when it runs out of memory.
template <typename Function>
OpscopeStatus Guarded(Function body) noexcept {
  try {
    return body();
  } catch (const std::exception&) {
    return Fail(kOpscopeOutOfMemory, "out of memory");
  }
}

}  // namespace opscope::c

#endif  // OPSCOPE_C_ERRORS_H_
