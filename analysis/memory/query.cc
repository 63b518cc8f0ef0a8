#include "opscope/analysis/memory/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "opscope/analysis/model/erase_if.h"
#include "opscope/analysis/model/error.h"
#include "opscope/report/text.h"

namespace opscope::analysis {
namespace {

using Values = std::vector<Value>;

bool IsCurve(MemoryList list) {
  return list == MemoryList::kNodeCurve || list == MemoryList::kTimeCurve;
}

void CheckFilters(const MemoryQuery& query) {
  const MemoryList list = query.list;
  const bool of_tensors =
      list == MemoryList::kTensors || list == MemoryList::kAllocations;
  const auto check = [](bool given, bool fits, const char* option,
                        const char* lists) {
    if (given && !fits) throw Error("{} is for --list {}", option, lists);
  };
  check(query.name.has_value(), !IsCurve(list), "--name",
        "tensors, allocations or components");
  check(query.size.has_value(), !IsCurve(list), "--size",
        "tensors, allocations or components");
  check(query.kind.has_value(), list == MemoryList::kTensors, "--kind",
        "tensors");
  check(query.at_peak, list == MemoryList::kTensors, "--at-peak", "tensors");
  check(query.nodes.has_value(), of_tensors, "--nodes",
        "tensors or allocations");
  check(query.subgraph.has_value(),
        of_tensors || list == MemoryList::kNodeCurve, "--subgraph",
        "tensors, allocations or node-curve");
  check(query.time.has_value(),
        list == MemoryList::kAllocations || list == MemoryList::kTimeCurve,
        "--time", "allocations or time-curve");
  if (query.within && !query.nodes && !query.time)
    throw Error("--within needs --nodes or --time");
}

class RowFilter {
 public:
  explicit RowFilter(const MemoryQuery& query)
      : query_(query), name_(report::Lower(query.name.value_or(""))) {}

  // Lifetimes must pass on each side that exists; the rest on either.
  bool Passes(const RowPair& pair) {
    bool described = false;
    for (const MemoryRow* row : {pair.baseline, pair.candidate}) {
      if (row == nullptr) continue;
      if (!PassesNodes(*row) || !PassesTime(*row)) return false;
      described = described ||
                  (report::Lower(row->name).find(name_) != std::string::npos &&
                   query_.kind.value_or(row->kind) == row->kind &&
                   (row->at_peak || !query_.at_peak));
    }
    return described;
  }

 private:
  bool PassesTime(const MemoryRow& row) const {
    if (!query_.time) return true;
    const Range& time = *query_.time;
    if (query_.within) {
      return time.Holds(*row.allocated_ns) ||
             (row.released_ns && time.Holds(*row.released_ns));
    }
    return *row.allocated_ns <= time.high &&
           row.released_ns.value_or(INT64_MAX) >= time.low;
  }

  bool PassesNodes(const MemoryRow& row) {
    if (!query_.nodes) return true;
    if (row.arena == nullptr) return false;
    const std::vector<int64_t>& steps = StepsIn(*row.arena);
    if (query_.within) {
      return std::binary_search(steps.begin(), steps.end(), *row.first_step) ||
             std::binary_search(steps.begin(), steps.end(), *row.last_step);
    }
    const auto step =
        std::lower_bound(steps.begin(), steps.end(), *row.first_step);
    return step != steps.end() && *step <= *row.last_step;
  }

  // The steps that run a wanted node.
  const std::vector<int64_t>& StepsIn(const Arena& arena) {
    const auto [found, added] = steps_.try_emplace(&arena);
    for (size_t step = 0; added && step < arena.live_bytes.size(); ++step) {
      const std::vector<int32_t> nodes = arena.NodesAt(step);
      if (std::any_of(nodes.begin(), nodes.end(),
                      [&](int32_t n) { return query_.nodes->Holds(n); })) {
        found->second.push_back(static_cast<int64_t>(step));
      }
    }
    return found->second;
  }

  const MemoryQuery& query_;
  const std::string name_;
  std::map<const Arena*, std::vector<int64_t>> steps_;
};

size_t ColumnOf(const Listing& listing, const std::string& name,
                const char* option) {
  if (const std::optional<size_t> column = listing.Find(name)) return *column;
  std::vector<std::string> names;
  names.reserve(listing.columns.size());
  for (const Listing::Column& column : listing.columns)
    names.push_back(column.name);
  throw Error("{} {}: this list has the columns {}", option, name,
              fmt::join(names, ", "));
}

void Keep(Listing& listing, const std::string& name, const Range& range) {
  const size_t column = ColumnOf(listing, name, "--range");
  if (listing.columns[column].unit == Listing::Unit::kText) {
    throw Error("--range {}: that column holds text", name);
  }
  const auto outside = [&](const Values& row) {
    const int64_t* value = std::get_if<int64_t>(&row[column]);
    return value == nullptr || !range.Holds(*value);
  };
  EraseIf(listing.rows, outside);
}

void Sort(const MemoryQuery& query, Listing& listing) {
  const bool by_size = query.list == MemoryList::kTensors ||
                       query.list == MemoryList::kAllocations;
  if (!query.sort && !by_size) return;
  const size_t column =
      ColumnOf(listing, query.sort.value_or("bytes"), "--sort");
  const Listing::Column& sorted = listing.columns[column];
  // What was not released is the latest and longest; other unknowns come last.
  const bool unknown_is_largest =
      !sorted.is_change &&
      (sorted.name == "released_ns" || sorted.name == "duration_ns");
  std::stable_sort(
      listing.rows.begin(), listing.rows.end(),
      [&](const Values& x, const Values& y) {
        const Value& a = x[column];
        const Value& b = y[column];
        if (a.index() != b.index())
          return (b.index() == 0) != (unknown_is_largest && query.descending);
        if (query.sort) return query.descending ? b < a : a < b;
        return a.index() != 0 && std::fabs(std::get<int64_t>(a)) >
                                     std::fabs(std::get<int64_t>(b));
      });
}

MemoryAnswer Answer(const MemoryQuery& query, Listing listing) {
  if (query.subgraph)
    Keep(listing, "subgraph", {*query.subgraph, *query.subgraph});
  if (query.size) Keep(listing, "bytes", *query.size);
  for (const auto& [column, range] : query.ranges) Keep(listing, column, range);
  Sort(query, listing);

  MemoryAnswer answer;
  std::vector<Values>& rows = listing.rows;
  answer.total = rows.size();
  if (const std::optional<size_t> column = listing.Find("bytes")) {
    for (const Values& row : rows) {
      const int64_t* bytes = std::get_if<int64_t>(&row[*column]);
      if (bytes == nullptr) continue;
      const Range range = answer.size_range.value_or(Range{*bytes, *bytes});
      answer.size_range = {std::min(range.low, *bytes),
                           std::max(range.high, *bytes)};
    }
  }
  if (query.page_size) {
    const uint64_t skipped =
        std::min<uint64_t>((query.page - 1) * *query.page_size, rows.size());
    rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(skipped));
    rows.resize(std::min<uint64_t>(rows.size(), *query.page_size));
  }
  answer.listing = std::move(listing);
  return answer;
}

}  // namespace

MemoryAnswer AskRows(const MemoryQuery& query,
                     const std::vector<RowPair>& pairs, bool compared) {
  CheckFilters(query);
  RowFilter filter(query);
  std::vector<RowPair> kept;
  for (const RowPair& pair : pairs) {
    if (filter.Passes(pair)) kept.push_back(pair);
  }
  return Answer(query, ListRows(query.list, kept, compared));
}

MemoryStudy::MemoryStudy(const ModelSummary& candidate,
                         const ModelSummary* baseline)
    : candidate_(candidate) {
  if (baseline == nullptr) return;
  baseline_.emplace(*baseline);
  matching_ = MatchNodes(*baseline, candidate);
}

MemoryAnswer MemoryStudy::Ask(const MemoryQuery& query) const {
  if (!IsCurve(query.list))
    return AskRows(query, PairsOf(query.list), baseline_.has_value());
  CheckFilters(query);
  Listing listing = ListCurve(query.list, candidate_, baseline());
  if (query.time) Keep(listing, "time_ns", *query.time);
  return Answer(query, std::move(listing));
}

std::vector<RowPair> MemoryStudy::PairsOf(MemoryList list) const {
  const auto member = list == MemoryList::kComponents ? &MemoryUsage::components
                      : list == MemoryList::kTensors
                          ? &MemoryUsage::tensors
                          : &MemoryUsage::allocations;
  const std::vector<MemoryRow>& rows = candidate_.*member;
  if (baseline_) {
    return list == MemoryList::kComponents
               ? PairByName(baseline_->components, rows)
               : PairByTensor((*baseline_).*member, rows, *matching_);
  }
  std::vector<RowPair> pairs;
  pairs.reserve(rows.size());
  for (const MemoryRow& row : rows) pairs.push_back({nullptr, &row});
  return pairs;
}

}  // namespace opscope::analysis
