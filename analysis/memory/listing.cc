#include "opscope/analysis/memory/listing.h"

#include <algorithm>
#include <map>
#include <utility>

#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

using Unit = Listing::Unit;

struct Field {
  const char* name;
  Unit unit;
  Value (*read)(const MemoryRow&);
  // Whether its difference means anything.
  bool subtracts = false;
};

Value ValueOf(const MemoryRow::Number& number) {
  return NumberOrUnknown(number);
}
Value ValueOf(const std::string& text) { return text; }
Value ValueOf(bool flag) { return int64_t{flag ? 1 : 0}; }

template <auto kMember>
Value Read(const MemoryRow& row) {
  return ValueOf(row.*kMember);
}

Value ReadDuration(const MemoryRow& row) {
  return row.released_ns ? Value(*row.released_ns - *row.allocated_ns)
                         : Value();
}

std::vector<Field> FieldsOf(MemoryList list) {
  const Field name = {"name", Unit::kText, Read<&MemoryRow::name>};
  const Field bytes = {"bytes", Unit::kBytes, Read<&MemoryRow::bytes>, true};
  const Field subgraph = {"subgraph", Unit::kNumber,
                          Read<&MemoryRow::subgraph>};
  const Field tensor = {"tensor", Unit::kNumber, Read<&MemoryRow::tensor>};
  const Field type = {"type", Unit::kText, Read<&MemoryRow::type>};
  if (list == MemoryList::kComponents) {
    return {name,
            bytes,
            {"basis", Unit::kText, Read<&MemoryRow::basis>},
            {"peak_ns", Unit::kDuration, Read<&MemoryRow::peak_ns>, true},
            {"note", Unit::kText, Read<&MemoryRow::note>}};
  }
  if (list == MemoryList::kAllocations) {
    return {
        name,
        bytes,
        subgraph,
        tensor,
        type,
        {"allocated_ns", Unit::kDuration, Read<&MemoryRow::allocated_ns>, true},
        {"released_ns", Unit::kDuration, Read<&MemoryRow::released_ns>, true},
        {"duration_ns", Unit::kDuration, ReadDuration, true}};
  }
  return {name,
          bytes,
          subgraph,
          tensor,
          type,
          {"shape", Unit::kText, Read<&MemoryRow::shape>},
          {"kind", Unit::kText, Read<&MemoryRow::kind>},
          {"offset", Unit::kNumber, Read<&MemoryRow::offset>, true},
          {"first_step", Unit::kNumber, Read<&MemoryRow::first_step>, true},
          {"last_step", Unit::kNumber, Read<&MemoryRow::last_step>, true},
          {"first_node", Unit::kNumber, Read<&MemoryRow::first_node>, true},
          {"last_node", Unit::kNumber, Read<&MemoryRow::last_node>, true},
          {"at_peak", Unit::kFlag, Read<&MemoryRow::at_peak>}};
}

Value ChangeOf(const Field& field, const RowPair& pair) {
  uint64_t change = 0;
  for (const MemoryRow* row : {pair.baseline, pair.candidate}) {
    if (row == nullptr && field.unit == Unit::kBytes) continue;
    if (row == nullptr) return {};
    const Value value = field.read(*row);
    if (value.index() == 0) return {};
    const auto number = static_cast<uint64_t>(std::get<int64_t>(value));
    change += row == pair.baseline ? -number : number;
  }
  return static_cast<int64_t>(change);
}

const char* StatusOf(const RowPair& pair) {
  if (pair.baseline == nullptr) return "added";
  if (pair.candidate == nullptr) return "removed";
  const MemoryRow& from = *pair.baseline;
  const MemoryRow& to = *pair.candidate;
  return from.bytes == to.bytes && from.kind == to.kind && from.type == to.type
             ? "same"
             : "changed";
}

Listing ListComparison(const std::vector<Field>& fields,
                       const std::vector<RowPair>& pairs) {
  Listing listing;
  listing.rows.resize(pairs.size());
  const auto add = [&](Listing::Column column, auto read) {
    listing.columns.push_back(std::move(column));
    for (size_t i = 0; i < pairs.size(); ++i)
      listing.rows[i].push_back(read(pairs[i]));
  };
  for (const Field& field : fields) {
    const std::string name = field.name;
    const bool is_bytes = field.unit == Unit::kBytes;
    const auto side = [&](const MemoryRow* row) {
      return row != nullptr ? field.read(*row) : Value();
    };
    if (field.subtracts) {
      add({name, field.unit, true, field.unit == Unit::kNumber},
          [&](const RowPair& pair) { return ChangeOf(field, pair); });
      add({"candidate_" + name, field.unit, false, !is_bytes},
          [&](const RowPair& pair) { return side(pair.candidate); });
    } else {
      add({name, field.unit},
          [&](const RowPair& pair) { return field.read(pair.either()); });
    }
    add({"baseline_" + name, field.unit, false, !is_bytes},
        [&](const RowPair& pair) { return side(pair.baseline); });
  }
  add({"status"},
      [](const RowPair& pair) { return ValueOf(std::string(StatusOf(pair))); });
  add({"ambiguous", Unit::kFlag},
      [](const RowPair& pair) { return ValueOf(pair.ambiguous); });
  return listing;
}

// By subgraph and step, or by time.
using Points = std::map<std::vector<Value>, std::vector<Value>>;

Value Amount(uint64_t amount) { return static_cast<int64_t>(amount); }

Points NodePoints(const MemoryUsage& usage) {
  Points points;
  for (const Arena& arena : usage.arenas) {
    for (size_t step = 0; step < arena.live_bytes.size(); ++step) {
      points[{Amount(arena.subgraph), Amount(step)}] = {
          FormatRanges(arena.NodesAt(step)), Amount(arena.live_bytes[step]),
          Amount(arena.layout->memory->arena_bytes)};
    }
  }
  return points;
}

Points TimePoints(const MemoryUsage& usage) {
  Points points;
  if (usage.history == nullptr) return points;
  size_t column = 0;
  for (const auto* curve : {&usage.history->process, &usage.history->dynamic}) {
    for (const report::MemorySample& sample : *curve) {
      std::vector<Value>& values = points[{Amount(sample.ns())}];
      values.resize(4);
      values[column] = Amount(sample.low());
      values[column + 1] = Amount(sample.high());
    }
    column += 2;
  }
  return points;
}

}  // namespace

Listing ListRows(MemoryList list, const std::vector<RowPair>& pairs,
                 bool compared) {
  const std::vector<Field> fields = FieldsOf(list);
  if (compared) return ListComparison(fields, pairs);
  Listing listing;
  for (const Field& field : fields)
    listing.columns.push_back({field.name, field.unit});
  for (const RowPair& pair : pairs) {
    std::vector<Value>& row = listing.rows.emplace_back();
    for (const Field& field : fields) row.push_back(field.read(pair.either()));
  }
  return listing;
}

Listing ListCurve(MemoryList list, const MemoryUsage& candidate,
                  const MemoryUsage* baseline) {
  using Columns = std::vector<Listing::Column>;
  const bool by_node = list == MemoryList::kNodeCurve;
  const Columns series = by_node
                             ? Columns{{"nodes"},
                                       {"live_bytes", Unit::kBytes},
                                       {"arena_bytes", Unit::kBytes}}
                             : Columns{{"process_low_bytes", Unit::kBytes},
                                       {"process_high_bytes", Unit::kBytes},
                                       {"dynamic_low_bytes", Unit::kBytes},
                                       {"dynamic_high_bytes", Unit::kBytes}};
  Listing listing;
  listing.columns =
      by_node ? Columns{{"subgraph", Unit::kNumber}, {"step", Unit::kNumber}}
              : Columns{{"time_ns", Unit::kDuration}};
  Points merged;
  size_t filled = 0;
  for (const MemoryUsage* side : {&candidate, baseline}) {
    if (side == nullptr) break;
    for (Listing::Column column : series) {
      if (baseline != nullptr)
        column.name.insert(0, filled == 0 ? "candidate_" : "baseline_");
      listing.columns.push_back(std::move(column));
    }
    for (const auto& [place, values] :
         by_node ? NodePoints(*side) : TimePoints(*side)) {
      std::vector<Value>& row = merged[place];
      row.resize(filled);
      row.insert(row.end(), values.begin(), values.end());
    }
    filled += series.size();
  }
  for (const auto& [place, values] : merged) {
    std::vector<Value>& row = listing.rows.emplace_back(place);
    row.insert(row.end(), values.begin(), values.end());
    row.resize(listing.columns.size());
  }
  return listing;
}

}  // namespace opscope::analysis
