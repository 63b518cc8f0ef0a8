#include "opscope/report/compressed.h"

#include <zlib.h>

#include <new>

namespace opscope::report {

Compressed::Compressed(std::string_view bytes) : inflated_size_(bytes.size()) {
  uLongf size = compressBound(bytes.size());
  std::string room(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(room.data()), &size,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
                Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  deflated_ = std::vector(room.data(), room.data() + size);
}

std::string Compressed::Read() const {
  std::string bytes(inflated_size_, '\0');
  uLongf size = inflated_size_;
  if (!empty() && uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                             reinterpret_cast<const Bytef*>(deflated_.data()),
                             deflated_.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  return bytes;
}

}  // namespace opscope::report
