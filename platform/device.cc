#include "opscope/platform/device.h"

#include <cpuinfo.h>

#include <algorithm>

namespace opscope::platform {
namespace {

// OpenTelemetry's spellings.
#if defined(__ANDROID__)
constexpr char kOs[] = "android";
#elif defined(__APPLE__)
constexpr char kOs[] = "darwin";
#else
constexpr char kOs[] = "linux";
#endif

#if defined(__x86_64__)
constexpr char kArchitecture[] = "amd64";
#elif defined(__aarch64__)
constexpr char kArchitecture[] = "arm64";
#elif defined(__arm__)
constexpr char kArchitecture[] = "arm32";
#elif defined(__i386__)
constexpr char kArchitecture[] = "x86";
#else
constexpr char kArchitecture[] = "";
#endif

}  // namespace

report::DeviceT DescribeDevice() {
  report::DeviceT device;
  device.os = kOs;
  device.architecture = kArchitecture;
  // cpuinfo's getters abort unless this has succeeded.
  if (!cpuinfo_initialize()) return device;
  if (const cpuinfo_package* package = cpuinfo_get_package(0)) {
    device.cpu = package->name;
  }
  for (uint32_t i = 0; i < cpuinfo_get_clusters_count(); ++i) {
    const cpuinfo_cluster& found = *cpuinfo_get_cluster(i);
    report::ClusterT& cluster = report::Append(device.clusters);
    cluster.cores = found.core_count;
    cluster.max_hertz = found.frequency;
    cluster.microarchitecture = found.uarch;
  }
  return device;
}

CoreClusters FindCoreClusters() {
  CoreClusters clusters;
  clusters.fill(-1);
#if defined(__linux__)
  if (!cpuinfo_initialize()) return clusters;
  const cpuinfo_cluster* first = cpuinfo_get_clusters();
  const uint32_t count = cpuinfo_get_clusters_count();
  if (count > kMaxClusters ||
      std::all_of(first, first + count, [&](const cpuinfo_cluster& cluster) {
        return cluster.uarch == first->uarch &&
               cluster.frequency == first->frequency;
      })) {
    return clusters;
  }
  for (uint32_t i = 0; i < cpuinfo_get_processors_count(); ++i) {
    const cpuinfo_processor& processor = *cpuinfo_get_processor(i);
    if (static_cast<size_t>(processor.linux_id) < clusters.size()) {
      clusters[processor.linux_id] =
          static_cast<int8_t>(processor.cluster - first);
    }
  }
#endif
  return clusters;
}

}  // namespace opscope::platform
