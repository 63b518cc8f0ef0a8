#include "opscope/cli/subgraph_names.h"

#include <string>

namespace opscope::cli {
namespace {

// The first that enters there, if any.
std::string SignatureAt(const ModelFile& file, int64_t subgraph) {
  for (const ModelFile::Signature& signature : file.signatures()) {
    if (signature.subgraph == subgraph) return signature.key;
  }
  return "";
}

std::string NameInViewers(const ModelFile& file, size_t subgraph) {
  std::string name = file.subgraphs()[subgraph].name;
  if (name.empty()) name = SignatureAt(file, static_cast<int64_t>(subgraph));
  if (!name.empty()) return name;
  return subgraph == 0 ? "main" : "subgraph_" + std::to_string(subgraph);
}

}  // namespace

void NameSubgraphs(const ModelFile& file, report::ReportT& report) {
  for (const auto& model : report.models) {
    for (size_t i = 0;
         i < model->subgraphs.size() && i < file.subgraphs().size(); ++i)
      model->subgraphs[i]->name = NameInViewers(file, i);
    for (const auto& plan : model->plans) {
      if (plan->signature.empty())
        plan->signature = SignatureAt(file, plan->entry_subgraph);
    }
  }
}

}  // namespace opscope::cli
