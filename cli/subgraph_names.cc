#include "opscope/cli/subgraph_names.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <vector>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {
namespace {

using analysis::Error;
using flatbuffers::Table;

// Fields of TFLite's schema, by their place in a vtable.
constexpr flatbuffers::voffset_t kModelSubgraphs = 8;
constexpr flatbuffers::voffset_t kModelSignatures = 18;
constexpr flatbuffers::voffset_t kSubgraphName = 12;
constexpr flatbuffers::voffset_t kSignatureKey = 8;
constexpr flatbuffers::voffset_t kSignatureSubgraph = 12;

struct SubgraphNames {
  std::string in_viewers;
  // The first that enters there, if any.
  std::string signature;
};

// Verifies what it reads, and nothing else.
class ModelReader {
 public:
  ModelReader(const std::string& path, const uint8_t* data, size_t size)
      : path_(path), verifier_(data, size) {
    Check(size >= 8 && flatbuffers::BufferHasIdentifier(data, "TFL3") &&
          verifier_.VerifyOffset(0) != 0);
    model_ = Checked(flatbuffers::GetRoot<Table>(data));
  }

  std::vector<SubgraphNames> Names() {
    std::vector<SubgraphNames> names;
    for (const Table* subgraph : Tables(kModelSubgraphs))
      names.push_back({Text(*subgraph, kSubgraphName)});
    for (const Table* signature : Tables(kModelSignatures)) {
      Check(signature->VerifyField<uint32_t>(verifier_, kSignatureSubgraph,
                                             sizeof(uint32_t)));
      const auto index = signature->GetField<uint32_t>(kSignatureSubgraph, 0);
      if (index < names.size() && names[index].signature.empty())
        names[index].signature = Text(*signature, kSignatureKey);
    }
    for (size_t i = 0; i < names.size(); ++i) {
      std::string& name = names[i].in_viewers;
      if (name.empty()) name = names[i].signature;
      if (name.empty()) name = i == 0 ? "main" : fmt::format("subgraph_{}", i);
    }
    return names;
  }

 private:
  void Check(bool holds) const {
    if (!holds) throw Error("{} is not a TFLite model, or is damaged", path_);
  }

  const Table* Checked(const Table* table) {
    Check(table->VerifyTableStart(verifier_) && verifier_.EndTable());
    return table;
  }

  std::vector<const Table*> Tables(flatbuffers::voffset_t field) {
    Check(model_->VerifyOffset(verifier_, field));
    const auto* vector = model_->GetPointer<
        const flatbuffers::Vector<flatbuffers::Offset<Table>>*>(field);
    Check(verifier_.VerifyVector(vector));
    std::vector<const Table*> tables(vector != nullptr ? vector->size() : 0);
    for (size_t i = 0; i < tables.size(); ++i)
      tables[i] = Checked(vector->Get(i));
    return tables;
  }

  std::string Text(const Table& table, flatbuffers::voffset_t field) {
    Check(table.VerifyOffset(verifier_, field));
    const auto* text = table.GetPointer<const flatbuffers::String*>(field);
    Check(verifier_.VerifyString(text));
    return flatbuffers::GetString(text);
  }

  const std::string& path_;
  flatbuffers::Verifier verifier_;
  const Table* model_;
};

}  // namespace

void NameSubgraphs(const std::string& model_path, report::ReportT& report) {
  const int file = open(model_path.c_str(), O_RDONLY | O_CLOEXEC);
  // Weights past FlatBuffers' limit lie behind the buffer.
  const size_t size = file < 0
                          ? 0
                          : std::clamp<off_t>(lseek(file, 0, SEEK_END), 1,
                                              FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  void* data = file < 0 ? MAP_FAILED
                        : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int cause = errno;
  const bool empty = file >= 0 && lseek(file, 0, SEEK_END) == 0;
  if (file >= 0) close(file);
  if (data == MAP_FAILED)
    throw Error("cannot read the model {}: {}", model_path,
                std::strerror(cause));
  const std::shared_ptr<void> mapping(
      data, [size](void* start) { munmap(start, size); });
  const std::vector<SubgraphNames> names =
      ModelReader(model_path, static_cast<const uint8_t*>(data),
                  empty ? 0 : size)
          .Names();
  for (const auto& model : report.models) {
    for (size_t i = 0; i < model->subgraphs.size() && i < names.size(); ++i) {
      model->subgraphs[i]->name = names[i].in_viewers;
    }
    for (const auto& plan : model->plans) {
      const auto entry = static_cast<size_t>(plan->entry_subgraph);
      if (entry < names.size() && plan->signature.empty())
        plan->signature = names[entry].signature;
    }
  }
}

}  // namespace opscope::cli
