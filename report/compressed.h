// One of the report's tables, kept small while nobody reads it.

#ifndef OPSCOPE_REPORT_COMPRESSED_H_
#define OPSCOPE_REPORT_COMPRESSED_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::report {

// `Table` is ReportT or SubgraphT. Both ways may throw std::bad_alloc.
template <typename Table>
class Compressed {
 public:
  // Holds an empty table, and allocates nothing.
  Compressed() = default;
  explicit Compressed(const Table& table);

  Table Read() const;

 private:
  std::vector<uint8_t> deflated_;
  size_t inflated_size_ = 0;
};

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_COMPRESSED_H_
