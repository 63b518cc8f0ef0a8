// The names that TFLite gives to operators, types, statuses and events.

#ifndef OPSCOPE_RUNTIME_NAMES_H_
#define OPSCOPE_RUNTIME_NAMES_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace opscope::runtime {

inline constexpr std::string_view kInvokeEvent = "Invoke";
inline constexpr std::string_view kDelegationEvent = "ModifyGraphWithDelegate";
inline constexpr std::string_view kBuilderSettings =
    "InterpreterBuilder::operator()";
inline constexpr std::string_view kGpuKernelSettings =
    "GpuDelegateKernel::Prepare";
inline constexpr std::string_view kGpuDelegateSettings =
    "GpuDelegate::DelegatePrepare";

inline constexpr std::string_view kXnnpackDelegate = "TfLiteXNNPackDelegate";
inline constexpr std::string_view kGpuDelegate = "TfLiteGpuDelegateV2";
inline constexpr std::string_view kHexagonDelegate = "TfLiteHexagonDelegate";
inline constexpr std::string_view kFlexDelegate = "TfLiteFlexDelegate";
// Stands for a partition's name where it has none.
inline constexpr std::string_view kUnnamedDelegate = "DELEGATE";

// Whether it is one of the GPU delegates that came with LiteRT 2.
bool IsLiteRtGpuDelegate(std::string_view delegate);

// What a partition's delegate may see of the profiler while it runs.
enum class Exposure : uint8_t {
  kAlways,
  // Reporting is harmless but costly.
  kWhenSampled,
  // With a profiler in sight, it runs everything twice.
  kNever,
};

Exposure ExposureOf(std::string_view delegate);

// "CONV_2D" for 3. A code newer than this table gives "BUILTIN_<code>".
std::string BuiltinName(int32_t code);

// "float32" for kTfLiteFloat32, or "type_<code>".
std::string TypeName(int32_t type);

// "cancelled" for kTfLiteCancelled, or "code <code>".
std::string StatusName(uint32_t code);

}  // namespace opscope::runtime

#endif  // OPSCOPE_RUNTIME_NAMES_H_
