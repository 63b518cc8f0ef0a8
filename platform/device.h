// Facts about the kind of device, from cpuinfo.

#ifndef OPSCOPE_PLATFORM_DEVICE_H_
#define OPSCOPE_PLATFORM_DEVICE_H_

#include <array>
#include <cstdint>

#include "opscope/report/schema.h"

namespace opscope::platform {

// More kinds of core than this are not told apart.
inline constexpr int kMaxClusters = 4;

// Reads system files the first time. What cannot be found stays empty.
report::DeviceT DescribeDevice();

// By the system's number for a core: its place among the device's clusters, or
// -1. All are -1 where the cores are alike.
using CoreClusters = std::array<int8_t, 32>;
CoreClusters FindCoreClusters();

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_DEVICE_H_
