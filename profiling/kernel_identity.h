// What tells one kernel of a partition from another, as bytes. A delegate's
// strings die with its callback, so the event buffer copies them in this form,
// and folding compares the bytes.

#ifndef OPSCOPE_PROFILING_KERNEL_IDENTITY_H_
#define OPSCOPE_PROFILING_KERNEL_IDENTITY_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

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

  static int64_t DecodeIndex(std::string_view bytes) {
    return DecodeHeader(bytes).index;
  }

  static report::KernelT Decode(std::string_view bytes) {
    const Header header = DecodeHeader(bytes);
    report::KernelT kernel;
    kernel.index = header.index;
    kernel.unit = header.unit;
    kernel.work = header.work;
    bytes.remove_prefix(sizeof(header));
    kernel.name = bytes.substr(0, header.name_size);
    kernel.lane = bytes.substr(header.name_size, header.lane_size);
    bytes.remove_prefix(header.name_size + header.lane_size);
    kernel.nodes.resize(header.node_count);
    bytes.copy(reinterpret_cast<char*>(kernel.nodes.data()), bytes.size());
    return kernel;
  }

  int64_t index = 0;
  // Each at most kMaxNameBytes.
  std::string_view name;
  std::string_view lane;
  // At most kMaxNodesPerKernel.
  const int32_t* nodes = nullptr;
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

  static Header DecodeHeader(std::string_view bytes) {
    Header header;
    std::memcpy(&header, bytes.data(), sizeof(header));
    return header;
  }

  std::string_view node_bytes() const {
    return {reinterpret_cast<const char*>(nodes), node_count * sizeof(int32_t)};
  }
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_KERNEL_IDENTITY_H_
