#include "opscope/report/compressed.h"

#include <zlib.h>

#include <new>

namespace opscope::report {

template <typename Table>
Compressed<Table>::Compressed(const Table& table) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Table::TableType::Pack(builder, &table));
  inflated_size_ = builder.GetSize();
  uLongf size = compressBound(inflated_size_);
  std::vector<uint8_t> room(size);
  if (compress2(room.data(), &size, builder.GetBufferPointer(), inflated_size_,
                Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  deflated_.assign(room.data(), room.data() + size);
}

template <typename Table>
Table Compressed<Table>::Read() const {
  Table table;
  if (inflated_size_ == 0) return table;
  std::vector<uint64_t> aligned(inflated_size_ / sizeof(uint64_t) + 1);
  uLongf size = inflated_size_;
  if (uncompress(reinterpret_cast<Bytef*>(aligned.data()), &size,
                 deflated_.data(), deflated_.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  flatbuffers::GetRoot<typename Table::TableType>(aligned.data())
      ->UnPackTo(&table);
  return table;
}

template class Compressed<ReportT>;
template class Compressed<SubgraphT>;

}  // namespace opscope::report
