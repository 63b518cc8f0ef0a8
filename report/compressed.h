// Bytes that are kept small while nobody reads them.

#ifndef OPSCOPE_REPORT_COMPRESSED_H_
#define OPSCOPE_REPORT_COMPRESSED_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace opscope::report {

// Both ways may throw std::bad_alloc.
class Compressed {
 public:
  // Holds no bytes, and allocates nothing.
  Compressed() = default;
  explicit Compressed(std::string_view bytes);

  bool empty() const { return inflated_size_ == 0; }
  std::string Read() const;

 private:
  std::vector<char> deflated_;
  size_t inflated_size_ = 0;
};

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_COMPRESSED_H_
