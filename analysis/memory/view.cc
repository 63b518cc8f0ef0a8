#include "opscope/analysis/memory/view.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "opscope/analysis/memory/charts.h"
#include "opscope/analysis/memory/growth.h"
#include "opscope/analysis/render/describe.h"
#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

using Unit = Listing::Unit;

// By MemoryList.
constexpr std::array kTitles = {"Components", "Tensors",
                                "Allocations of dynamic tensors",
                                "Arena in use, by step", "Memory over time"};
constexpr size_t kShortList = 10;
// A model may have thousands of subgraphs.
constexpr size_t kMaxArenasShown = 8;

MemoryQuery All(MemoryList list) {
  MemoryQuery query;
  query.list = list;
  return query;
}

Table NarrowTableOf(Listing listing, bool has_subgraphs, bool is_page) {
  for (Listing::Column& column : listing.columns) {
    const bool is_node =
        column.name == "first_node" || column.name == "last_node";
    column.is_detail = column.is_detail ||
                       (column.name == "subgraph" && !has_subgraphs) ||
                       (is_node && !is_page);
  }
  Table table = TableOf(listing);
  if (is_page || !listing.Find("tensor")) return table;
  // Names are long, so they go last.
  std::rotate(table.headings.begin(), table.headings.begin() + 1,
              table.headings.end());
  for (Row& row : table.rows)
    std::rotate(row.begin(), row.begin() + 1, row.end());
  return table;
}

class MemoryView {
 public:
  MemoryView(const MemoryStudy& study, Document& document)
      : study_(study), document_(document) {}

  void List(const MemoryQuery& query, bool say_if_empty,
            std::string title = "") {
    if (title.empty()) title = kTitles[static_cast<size_t>(query.list)];
    const MemoryAnswer answer = study_.Ask(query);
    const size_t shown = answer.listing.rows.size();
    std::vector<std::string> facts;
    if (shown < answer.total) {
      facts.push_back(fmt::format(
          "page {} of {}", query.page,
          (answer.total + *query.page_size - 1) / *query.page_size));
    }
    if (query.list != MemoryList::kComponents || shown < answer.total) {
      facts.push_back(FormatCount(answer.total, "row"));
    }
    if (answer.size_range && query.list != MemoryList::kComponents) {
      facts.push_back(
          fmt::format("{} from {} to {}",
                      study_.baseline() != nullptr ? "changes" : "sizes",
                      FormatBytes(answer.size_range->low),
                      FormatBytes(answer.size_range->high)));
    }
    if (!facts.empty()) title += fmt::format(" ({})", fmt::join(facts, "; "));
    if (shown == 0 && say_if_empty)
      document_.Notes({title + ": nothing to show."});
    document_.Section(title, NarrowTableOf(answer.listing, HasSubgraphs(),
                                           document_.is_page()));
  }

  void Charts() {
    if (!document_.is_page()) return;
    for (const Arena* arena : LargestArenas(study_.candidate())) {
      document_.Figure("Arena in use" + Of(*arena),
                       LiveBytesChart(study_, arena->subgraph));
    }
    for (const MemoryUsage* side : {study_.baseline(), &study_.candidate()}) {
      if (side == nullptr) continue;
      for (const Arena* arena : LargestArenas(*side)) {
        document_.Figure(fmt::format("Arena map{}{}: offset against lifetime",
                                     Of(*arena), Whose(*side)),
                         ArenaMap(*side, *arena));
      }
    }
    document_.Figure("Process memory",
                     TimeChart(study_, &report::MemoryHistoryT::process));
    document_.Figure("Dynamic tensors",
                     TimeChart(study_, &report::MemoryHistoryT::dynamic));
  }

  void Peaks() {
    std::vector<std::string> lines;
    for (const MemoryUsage* side : {study_.baseline(), &study_.candidate()}) {
      if (side == nullptr) continue;
      for (const Arena* arena : LargestArenas(*side)) {
        // The arena's size may be that of other shapes than the tensors'.
        const std::string part =
            arena->plan->shapes_vary
                ? "for the first of the merged shapes, " +
                      FormatBytes(arena->live_bytes[arena->peak_step])
                : fmt::format("{} of the arena's {}",
                              FormatBytes(arena->live_bytes[arena->peak_step]),
                              FormatBytes(arena->layout->memory->arena_bytes));
        lines.push_back(
            fmt::format("The peak{}{}: {} are alive at step "
                        "{} of {} (nodes {}).",
                        Of(*arena), Whose(*side), part, arena->peak_step,
                        arena->live_bytes.size(),
                        FormatRanges(arena->NodesAt(arena->peak_step))));
      }
    }
    document_.Notes(lines);
    MemoryQuery alive = Short(MemoryList::kTensors);
    alive.at_peak = true;
    List(alive, /*say_if_empty=*/false, "Alive at the peak");
  }

  // In text, the rows that hold each tenth's highest value.
  void Outline(MemoryList list) {
    if (document_.is_page()) return;
    Listing curve = study_.Ask(All(list)).listing;
    if (curve.rows.size() < 2) return;
    const auto height = [&](const std::vector<Value>& row) {
      double sum = 0;
      for (size_t i = 0; i < row.size(); ++i) {
        const auto* bytes = std::get_if<int64_t>(&row[i]);
        if (curve.columns[i].unit == Unit::kBytes && bytes != nullptr)
          sum += static_cast<double>(*bytes);
      }
      return sum;
    };
    const auto all = std::exchange(curve.rows, {});
    const auto stride =
        static_cast<ptrdiff_t>((all.size() + kShortList - 1) / kShortList);
    for (auto first = all.begin(); first != all.end();) {
      const auto end = first + std::min(stride, all.end() - first);
      curve.rows.push_back(*std::max_element(
          first, end,
          [&](const auto& a, const auto& b) { return height(a) < height(b); }));
      first = end;
    }
    document_.Section(
        fmt::format(
            "{}{}", kTitles[static_cast<size_t>(list)],
            stride == 1
                ? ""
                : fmt::format(
                      " (the highest of every {}; --list {}-curve has all)",
                      stride,
                      list == MemoryList::kNodeCurve ? "node" : "time")),
        NarrowTableOf(curve, HasSubgraphs(), /*is_page=*/false));
  }

  MemoryQuery Short(MemoryList list) const {
    MemoryQuery query = All(list);
    if (!document_.is_page() && list != MemoryList::kComponents)
      query.page_size = kShortList;
    return query;
  }

  void Caveats() {
    const MemoryUsage& usage = study_.candidate();
    std::vector<std::string> notes;
    if (usage.arenas.empty()) {
      notes.emplace_back(
          "Tensors are unknown: they are read when an inference finishes, and "
          "none did.");
    } else {
      notes.emplace_back(
          "Sizes and offsets are measured; lifetimes, and so the arena's "
          "curve, are planned.");
    }
    if (!usage.arenas.empty() && usage.summary.plans.size() > 1) {
      notes.push_back(fmt::format(
          "Of {} plans, this is the one with the largest arena: {}.",
          usage.summary.plans.size(),
          DescribePlan(*usage.summary.model, *usage.arenas[0].plan)));
    }
    if (!usage.arenas.empty() && usage.arenas[0].plan->shapes_vary) {
      notes.emplace_back(
          "The arena's size is the largest for any of those shapes, but the "
          "tensors are those of the first. A larger memory budget keeps more "
          "shapes apart.");
    }
    if (usage.history != nullptr && usage.history->omitted_allocations > 0) {
      notes.push_back(fmt::format(
          "Only the latest allocations are kept; {} came before them.",
          usage.history->omitted_allocations));
    }
    document_.Notes(notes);
  }

 private:
  bool HasSubgraphs() const {
    return study_.candidate().summary.model->subgraphs.size() > 1;
  }

  std::string Of(const Arena& arena) const {
    return HasSubgraphs() ? fmt::format(" of subgraph {}", arena.subgraph) : "";
  }

  const char* Whose(const MemoryUsage& side) const {
    if (study_.baseline() == nullptr) return "";
    return &side == study_.baseline() ? " in the baseline"
                                      : " in the candidate";
  }

  static std::vector<const Arena*> LargestArenas(const MemoryUsage& usage) {
    std::vector<const Arena*> arenas;
    arenas.reserve(usage.arenas.size());
    for (const Arena& arena : usage.arenas) arenas.push_back(&arena);
    std::stable_sort(arenas.begin(), arenas.end(),
                     [](const Arena* a, const Arena* b) {
                       return a->layout->memory->arena_bytes >
                              b->layout->memory->arena_bytes;
                     });
    arenas.resize(std::min(arenas.size(), kMaxArenasShown));
    return arenas;
  }

  const MemoryStudy& study_;
  Document& document_;
};

Json AnswerJson(const MemoryAnswer& answer) {
  const Listing& listing = answer.listing;
  Json json = {{"total", answer.total}};
  if (listing.Find("bytes")) {
    json["size_range"] = answer.size_range
                             ? Json{{"min_bytes", answer.size_range->low},
                                    {"max_bytes", answer.size_range->high}}
                             : Json();
  }
  json["rows"] = JsonOf(listing);
  return json;
}

Json PeaksJson(const MemoryUsage& usage) {
  return ArrayOf(usage.arenas, [](const Arena& arena) {
    return Json{{"subgraph", arena.subgraph},
                {"step", arena.peak_step},
                {"nodes", arena.NodesAt(arena.peak_step)},
                {"live_bytes", arena.live_bytes[arena.peak_step]},
                {"arena_bytes", arena.layout->memory->arena_bytes}};
  });
}

}  // namespace

void ShowMemory(const MemoryStudy& study, const MemoryQuery& query,
                bool only_list, Document& document) {
  MemoryView view(study, document);
  if (only_list && !document.is_page())
    return view.List(query, /*say_if_empty=*/true);
  const auto list = [&](MemoryList which) {
    view.List(which == query.list ? query : view.Short(which),
              which == query.list);
  };
  document.Findings(TextsOf(FindGrowth(*study.candidate().summary.model)));
  list(MemoryList::kComponents);
  view.Charts();
  view.Peaks();
  list(MemoryList::kTensors);
  list(MemoryList::kAllocations);
  for (const MemoryList curve :
       {MemoryList::kNodeCurve, MemoryList::kTimeCurve}) {
    curve == query.list ? list(curve) : view.Outline(curve);
  }
  view.Caveats();
}

void ShowMemoryOverview(const ModelSummary& summary, Document& document,
                        const ModelSummary* baseline) {
  const MemoryStudy study(summary, baseline);
  MemoryView view(study, document);
  view.List(All(MemoryList::kComponents), /*say_if_empty=*/false, "Memory");
  view.Charts();
  if (document.is_page())
    view.List(All(MemoryList::kTensors), /*say_if_empty=*/false);
}

Json MemoryJson(const MemoryStudy& study, const MemoryQuery& query) {
  const auto list = [&](MemoryList which) {
    return AnswerJson(study.Ask(which == query.list ? query : All(which)));
  };
  const MemoryUsage& usage = study.candidate();
  Json json = {{"name", usage.summary.model->name}};
  if (study.baseline() != nullptr) {
    json["baseline_name"] = study.baseline()->summary.model->name;
    json["baseline_peaks"] = PeaksJson(*study.baseline());
  }
  json["findings"] = ArrayOf(FindGrowth(*usage.summary.model), FindingJson);
  json["components"] = list(MemoryList::kComponents);
  json["peaks"] = PeaksJson(usage);
  json["tensors"] = list(MemoryList::kTensors);
  json["allocations"] = list(MemoryList::kAllocations);
  json["omitted_allocations"] = usage.history != nullptr
                                    ? Json(usage.history->omitted_allocations)
                                    : Json();
  json["node_curve"] = list(MemoryList::kNodeCurve);
  json["time_curve"] = list(MemoryList::kTimeCurve);
  return json;
}

std::string MemoryCsv(const MemoryStudy& study, const MemoryQuery& query,
                      bool with_header) {
  return CsvOf(study.Ask(query).listing, "model",
               study.candidate().summary.model->name, with_header);
}

}  // namespace opscope::analysis
