// The classes of input shapes, on which the device and the desk must agree.

#ifndef OPSCOPE_REPORT_SIZE_CLASS_H_
#define OPSCOPE_REPORT_SIZE_CLASS_H_

#include <algorithm>
#include <cstdint>

namespace opscope::report {

// The number of elements, rounded up to a power of two or 1.5 times one.
template <typename Shape>
uint64_t MaxElements(const Shape& shape) {
  constexpr uint64_t kLimit = uint64_t{1} << 32;
  uint64_t elements = 1;
  for (const int32_t size : shape)
    elements = std::min(elements * std::max(size, 0), kLimit);
  if (elements <= 2) return elements;
  const uint64_t below = uint64_t{1} << (63 - __builtin_clzll(elements - 1));
  return elements <= below + below / 2 ? below + below / 2 : 2 * below;
}

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_SIZE_CLASS_H_
