#include "opscope/analysis/findings/delegate_check_view.h"

#include <fmt/core.h>

#include <map>
#include <optional>

#include "opscope/analysis/render/format.h"
#include "opscope/analysis/render/render.h"
#include "opscope/analysis/render/table.h"
#include "opscope/report/series.h"
#include "opscope/runtime/names.h"

namespace opscope::analysis {
namespace {

struct Received {
  // "work", "setting", "status" or "rejection".
  const char* kind;
  std::string name;
  // A lane, a value, a code or a reason.
  std::string detail;
  std::vector<int32_t> nodes;
  uint64_t count = 0;
  std::optional<double> mean_ns;
};

std::vector<Received> ListReceived(const ModelSummary& summary) {
  std::vector<Received> list;
  for (const PartitionSummary& partition : summary.partitions) {
    for (const auto& kernel : partition.partition.kernels) {
      const report::Tally tally = report::TallyOf(kernel->time.get());
      list.push_back(
          {"work", kernel->name, kernel->lane, kernel->nodes, tally.count()});
      if (kernel->unit == report::Unit::Nanoseconds)
        list.back().mean_ns = Ratio(tally.total(), tally.count());
    }
  }
  for (const auto& event : summary.model->events) {
    const report::EventKind kind = event->kind;
    const char* word = kind == report::EventKind::Settings    ? "setting"
                       : kind == report::EventKind::Status    ? "status"
                       : kind == report::EventKind::Rejection ? "rejection"
                                                              : nullptr;
    if (word == nullptr || event->name == runtime::kBuilderSettings) continue;
    list.push_back({word, event->name,
                    kind == report::EventKind::Status
                        ? fmt::format("code {}", event->code)
                        : event->detail,
                    std::vector<int32_t>(event->node >= 0 ? 1 : 0, event->node),
                    event->count});
  }
  return list;
}

std::string DescribeWhatCame(const Analysis& analysis) {
  constexpr size_t kMostOfAKind = 10;
  TextTable table({"received", ">times", ">mean", "nodes", "name", ""});
  std::map<std::string, size_t> counts;
  for (const Received& each : ListReceived(analysis.summary)) {
    if (++counts[each.kind] > kMostOfAKind) continue;
    table.AddRow({each.kind, std::to_string(each.count),
                  each.mean_ns ? FormatDuration(each.mean_ns) : "",
                  FormatRanges(each.nodes), each.name, each.detail});
  }
  std::string text =
      fmt::format("The delegate runs {} of {} in {}, and reports {}.\n",
                  analysis.audit.delegated_nodes,
                  FormatCount(analysis.summary.nodes.size(), "node"),
                  FormatCount(analysis.summary.partitions.size(), "partition"),
                  FormatCount(counts["work"], "kernel"));
  text += table.Render();
  for (const auto& [kind, count] : counts) {
    if (count > kMostOfAKind)
      text += fmt::format("  and {} more of the kind {} (see --format json)\n",
                          count - kMostOfAKind, kind);
  }
  return text;
}

}  // namespace

std::string DelegateCheckText(const Analysis* analysis,
                              const std::vector<Problem>& problems) {
  std::string text = analysis != nullptr ? DescribeWhatCame(*analysis) : "";
  for (const Problem& problem : problems)
    text += Printable(fmt::format("{}: {}", problem.kind, problem.text)) + "\n";
  return problems.empty() ? text + "No problem was found.\n" : text;
}

std::string DelegateCheckJson(const Analysis* analysis,
                              const std::vector<Problem>& problems) {
  Json json = {{"schema_version", kJsonSchemaVersion},
               {"problems", ArrayOf(problems,
                                    [](const Problem& each) {
                                      return Json{{"kind", each.kind},
                                                  {"text", each.text}};
                                    })},
               {"partitions", nullptr},
               {"received", nullptr}};
  if (analysis == nullptr) return Dump(json);
  json["partitions"] =
      ArrayOf(analysis->summary.partitions, [](const PartitionSummary& each) {
        return Json{{"delegate", each.partition.delegate},
                    {"subgraph", each.subgraph},
                    {"nodes", each.partition.nodes}};
      });
  json["received"] =
      ArrayOf(ListReceived(analysis->summary), [](const Received& each) {
        return Json{{"kind", each.kind},
                    {"name", each.name},
                    {"detail", OrNull(each.detail)},
                    {"nodes", each.nodes},
                    {"count", each.count},
                    {"mean_ns", Rounded(each.mean_ns)}};
      });
  return Dump(json);
}

}  // namespace opscope::analysis
