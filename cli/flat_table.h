// Reads other projects' FlatBuffers without their schemas.

#ifndef OPSCOPE_CLI_FLAT_TABLE_H_
#define OPSCOPE_CLI_FLAT_TABLE_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opscope/analysis/model/error.h"
#include "opscope/report/schema.h"

namespace opscope::cli {

// A table, or an absent one, whose fields all have their defaults. It verifies
// what it reads, and throws analysis::Error if that fails. A field is its
// position in the schema's table, from 0.
class FlatTable {
 public:
  // Must outlive its tables. `path` is for errors.
  class Buffer {
   public:
    Buffer(std::string_view bytes, std::string path)
        : data_(reinterpret_cast<const uint8_t*>(bytes.data())),
          // A large model's weights lie behind its FlatBuffer.
          verifier_(data_, std::min<size_t>(bytes.size(),
                                            FLATBUFFERS_MAX_BUFFER_SIZE - 1)),
          path_(std::move(path)) {}

    FlatTable Root() {
      Check(verifier_.VerifyOffset(0) != 0);
      return {*this, flatbuffers::GetRoot<flatbuffers::Table>(data_)};
    }

    void Check(bool holds) const {
      if (!holds)
        throw analysis::Error(
            "{} is damaged or cut short; export or copy it again", path_);
    }

   private:
    friend class FlatTable;

    const uint8_t* const data_;
    flatbuffers::Verifier verifier_;
    const std::string path_;
  };

  static flatbuffers::voffset_t SlotOf(int field) {
    return flatbuffers::FieldIndexToOffset(field);
  }

  template <typename T>
  T Number(int field) const {
    if (table_ == nullptr) return 0;
    buffer_.Check(
        table_->VerifyField<T>(buffer_.verifier_, SlotOf(field), sizeof(T)));
    return table_->GetField<T>(SlotOf(field), 0);
  }

  // Of a string, or of a vector of T.
  template <typename T = char>
  std::string_view Bytes(int field) const {
    const auto* vector = VectorAt<T>(field);
    if (vector == nullptr) return {};
    return {reinterpret_cast<const char*>(vector->Data()),
            vector->size() * sizeof(T)};
  }

  template <typename T>
  std::vector<T> Numbers(int field) const {
    const std::string_view bytes = Bytes<T>(field);
    std::vector<T> numbers(bytes.size() / sizeof(T));
    std::copy(bytes.begin(), bytes.end(),
              reinterpret_cast<char*>(numbers.data()));
    return numbers;
  }

  FlatTable Table(int field) const {
    return {buffer_, PointerAt<flatbuffers::Table>(field)};
  }

  std::vector<FlatTable> Tables(int field) const {
    std::vector<FlatTable> tables;
    if (const auto* vector =
            VectorAt<flatbuffers::Offset<flatbuffers::Table>>(field)) {
      for (const flatbuffers::Table* each : *vector)
        tables.push_back({buffer_, each});
    }
    return tables;
  }

 private:
  FlatTable(Buffer& buffer, const flatbuffers::Table* table)
      : buffer_(buffer), table_(table) {
    buffer.Check(table == nullptr ||
                 (table->VerifyTableStart(buffer.verifier_) &&
                  buffer.verifier_.EndTable()));
  }

  template <typename T>
  const T* PointerAt(int field) const {
    if (table_ == nullptr) return nullptr;
    buffer_.Check(table_->VerifyOffset(buffer_.verifier_, SlotOf(field)));
    return table_->GetPointer<const T*>(SlotOf(field));
  }

  template <typename T>
  const flatbuffers::Vector<T>* VectorAt(int field) const {
    const auto* vector = PointerAt<flatbuffers::Vector<T>>(field);
    buffer_.Check(buffer_.verifier_.VerifyVector(vector));
    return vector;
  }

  Buffer& buffer_;
  const flatbuffers::Table* table_;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_FLAT_TABLE_H_
