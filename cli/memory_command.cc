#include <algorithm>
#include <deque>
#include <map>

#include "opscope/analysis/diff/view.h"
#include "opscope/analysis/memory/view.h"
#include "opscope/analysis/model/error.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/render.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/files.h"
#include "opscope/cli/range.h"

namespace opscope::cli {
namespace {

using analysis::Error;
using analysis::MemoryList;
using analysis::MemoryStudy;

constexpr int64_t kDefaultPageSize = 10;

MemoryList ListOf(const MemoryOptions& options) {
  if (!options.list)
    return options.time ? MemoryList::kAllocations : MemoryList::kTensors;
  const std::map<std::string, MemoryList> lists = {
      {"components", MemoryList::kComponents},
      {"tensors", MemoryList::kTensors},
      {"allocations", MemoryList::kAllocations},
      {"node-curve", MemoryList::kNodeCurve},
      {"time-curve", MemoryList::kTimeCurve}};
  if (const auto found = lists.find(*options.list); found != lists.end())
    return found->second;
  throw Error(
      "--list \"{}\": give tensors, allocations, components, node-curve or "
      "time-curve",
      *options.list);
}

Quantity QuantityOf(const std::string& column) {
  const std::string ending = column.substr(column.rfind('_') + 1);
  if (ending == "ns") return Quantity::kDuration;
  return ending == "bytes" || ending == "offset" ? Quantity::kBytes
                                                 : Quantity::kNumber;
}

analysis::MemoryQuery QueryOf(const MemoryOptions& options) {
  analysis::MemoryQuery query;
  query.list = ListOf(options);
  query.name = options.name;
  query.kind = options.kind;
  query.subgraph = options.subgraph;
  if (options.size)
    query.size = ParseRange(*options.size, Quantity::kBytes, "--size");
  if (options.nodes)
    query.nodes = ParseRange(*options.nodes, Quantity::kNumber, "--nodes");
  if (options.time)
    query.time = ParseRange(*options.time, Quantity::kDuration, "--time");
  for (const std::string& range : options.ranges) {
    const size_t equals = range.find('=');
    if (equals == std::string::npos)
      throw Error("--range {}: give COLUMN=MIN:MAX", range);
    const std::string column = range.substr(0, equals);
    query.ranges.emplace_back(
        column, ParseRange(range.substr(equals + 1), QuantityOf(column),
                           "--range " + column));
  }
  query.within = options.within;
  query.at_peak = options.at_peak;
  query.sort = options.sort;
  query.descending = options.descending;
  query.page = options.page.value_or(1);
  if (options.page || options.page_size || options.view.format == "text") {
    query.page_size = options.page_size.value_or(kDefaultPageSize);
  }
  return query;
}

// A question about one list gets only that list, in text.
bool AsksForOneList(const MemoryOptions& options) {
  return options.list || options.name || options.kind || options.subgraph ||
         options.size || options.nodes || options.time ||
         !options.ranges.empty() || options.at_peak || options.sort ||
         options.page;
}

}  // namespace

int RunMemory(const MemoryOptions& options) {
  const analysis::MemoryQuery query = QueryOf(options);
  const report::ReportT report = LoadSelected({options.report}, options.view);
  const report::ReportT baseline =
      options.baseline ? LoadSelected({*options.baseline}, options.view)
                       : report::ReportT();
  const auto to = analysis::Summarize(report);
  const auto from = analysis::Summarize(baseline);
  std::deque<MemoryStudy> studies;
  if (options.baseline) {
    for (const analysis::ModelPair& pair : analysis::PairModels(from, to)) {
      if (pair.baseline != nullptr && pair.candidate != nullptr) {
        studies.emplace_back(*pair.candidate, pair.baseline);
      } else {
        Say((pair.baseline != nullptr ? pair.baseline : pair.candidate)
                ->model->name +
            " is on one side only");
      }
    }
  } else {
    for (const analysis::ModelSummary& summary : to)
      studies.emplace_back(summary, nullptr);
  }

  const auto has_subgraph = [&](const analysis::ModelSummary& summary) {
    return static_cast<uint64_t>(query.subgraph.value_or(0)) <
           summary.model->subgraphs.size();
  };
  if (query.subgraph && std::none_of(to.begin(), to.end(), has_subgraph) &&
      std::none_of(from.begin(), from.end(), has_subgraph))
    throw Error("--subgraph {}: no model in the report has it",
                *query.subgraph);

  std::string output;
  if (options.view.format == "json") {
    output = analysis::Dump(
        {{"schema_version", analysis::kJsonSchemaVersion},
         {"models", analysis::ArrayOf(studies, [&](const MemoryStudy& study) {
            return MemoryJson(study, query);
          })}});
  } else if (options.view.format == "csv") {
    for (const MemoryStudy& study : studies)
      output += MemoryCsv(study, query, /*with_header=*/output.empty());
  } else {
    const auto document = MakeDocument(options.view);
    for (const MemoryStudy& study : studies) {
      const analysis::ModelSummary& summary = study.candidate().summary;
      const auto* other =
          study.baseline() != nullptr ? &study.baseline()->summary : nullptr;
      document->Title(
          "Memory of " + TitleOf(analysis::ModelPair{other, &summary}),
          DescribeSetting(report, summary));
      ShowMemory(study, query, AsksForOneList(options), *document);
    }
    output = document->Finish();
  }
  Print(output);
  return 0;
}

}  // namespace opscope::cli
