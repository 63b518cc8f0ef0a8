// What tells one kernel of a partition from another, as bytes. A delegate's
// strings die with its callback, so the event buffer copies them in this form,
// and folding compares the bytes.

#ifndef OPSCOPE_PROFILING_KERNEL_IDENTITY_H_
#define OPSCOPE_PROFILING_KERNEL_IDENTITY_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::profiling {

struct KernelIdentity {
  size_t EncodedSize() const {
    return sizeof(Header) + name.size() + lane.size() + node_bytes().size();
  }

  void Encode(char* bytes) const {
    const Header header = {index,
                           static_cast<uint16_t>(name.size()),
                           static_cast<uint16_t>(lane.size()),
                           static_cast<uint16_t>(node_count),
                           unit,
                           work};
    std::memcpy(bytes, &header, sizeof(header));
    bytes += sizeof(header);
    for (const std::string_view part : {name, lane, node_bytes()}) {
      bytes += part.copy(bytes, part.size());
    }
  }

  // The result points into `bytes`.
  static KernelIdentity Decode(std::string_view bytes) {
    Header header;
    std::memcpy(&header, bytes.data(), sizeof(header));
    const char* const name = bytes.data() + sizeof(header);
    const char* const lane = name + header.name_size;
    return {header.index,
            {name, header.name_size},
            {lane, header.lane_size},
            lane + header.lane_size,
            header.node_count,
            header.unit,
            header.work};
  }

  report::KernelT Describe() const {
    report::KernelT kernel;
    kernel.index = index;
    kernel.unit = unit;
    kernel.work = work;
    kernel.name = name;
    kernel.lane = lane;
    kernel.nodes = std::vector<int32_t>(node_count);
    node_bytes().copy(reinterpret_cast<char*>(kernel.nodes.data()),
                      node_bytes().size());
    return kernel;
  }

  int64_t index = 0;
  // Each at most kMaxNameBytes.
  std::string_view name;
  std::string_view lane;
  // At most kMaxNodesPerKernel 32-bit indexes, which may be unaligned.
  const void* nodes = nullptr;
  size_t node_count = 0;
  report::Unit unit = report::Unit::Nanoseconds;
  report::Work work = report::Work::Compute;

 private:
  struct Header {
    int64_t index;
    uint16_t name_size;
    uint16_t lane_size;
    uint16_t node_count;
    report::Unit unit;
    report::Work work;
  };
  static_assert(sizeof(Header) == 16, "padding would be compared");

  std::string_view node_bytes() const {
    return {static_cast<const char*>(nodes), node_count * sizeof(int32_t)};
  }
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_KERNEL_IDENTITY_H_
