#include "opscope/analysis/trace/views.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <tuple>

#include "opscope/analysis/render/format.h"
#include "opscope/analysis/trace/frames.h"

namespace opscope::analysis {
namespace {

using report::TraceEvent;
using report::TraceKind;
using Unit = Listing::Unit;

// By TraceKind.
constexpr std::array kEventNames = {
    "begin",       "end",       "open_begin", "open_end",
    "close_begin", "close_end", "emit",       "consume",
    "queue",       "throttle",  "drop",       "deliver",
    "task_begin",  "task_end",  "inference",  "operator"};

std::string NameOf(TraceKind kind) {
  return kind <= TraceKind::MAX ? kEventNames[static_cast<size_t>(kind)]
                                : kUnknown;
}

int64_t Relative(const Replay& replay, uint64_t ns) {
  return static_cast<int64_t>(ns - replay.base_ns);
}

Value FrameOf(const TraceEvent& event) {
  return HasFrame(event) ? Value(event.frame()) : Value();
}

// Its stream, lane or reason.
std::string OtherOf(const Replay& replay, const TraceEvent& event) {
  return event.kind() <= TraceKind::Queue ? replay.StreamName(event.other())
                                          : replay.Label(event.other());
}

struct Record {
  std::vector<Value> Values() const {
    return {stage,
            type,
            frame,
            detail,
            NumberOrUnknown(start_ns),
            NumberOrUnknown(finish_ns),
            NumberOrUnknown(wait_ns),
            fmt::format("{}", fmt::join(inputs, " ")),
            fmt::format("{}", fmt::join(outputs, " "))};
  }

  std::string stage;
  std::string type;
  Value frame;
  std::string detail;
  std::optional<int64_t> start_ns;
  std::optional<int64_t> finish_ns;
  // For the input that came last.
  std::optional<int64_t> wait_ns;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

void Lower(std::optional<int64_t>& earliest, int64_t ns) {
  earliest = std::min(earliest.value_or(ns), ns);
}

void AddToRecord(const Replay& replay, const TraceEvent& event,
                 const Work& work, Record& record) {
  const std::string packet =
      fmt::format("{}@{}", replay.StreamName(event.other()), event.frame());
  if (event.kind() == TraceKind::Emit) return record.outputs.push_back(packet);
  if (event.kind() != TraceKind::Consume) {
    return Lower(event.kind() == work.kind ? record.start_ns : record.finish_ns,
                 Relative(replay, event.ns()));
  }
  record.inputs.push_back(packet);
  for (const Input& input : work.inputs) {
    if (input.stream != event.other() || input.frame != event.frame() ||
        !input.emission)
      continue;
    const uint64_t emitted_ns = replay.events[*input.emission].ns();
    if (emitted_ns <= work.start_ns)
      Lower(record.wait_ns, static_cast<int64_t>(work.start_ns - emitted_ns));
  }
}

}  // namespace

Listing LogView(const Replay& replay, Window window) {
  Listing listing = {{{"time_ns", Unit::kDuration},
                      {"thread", Unit::kNumber},
                      {"event"},
                      {"stage"},
                      {"frame", Unit::kNumber},
                      {"detail"},
                      {"value", Unit::kNumber}},
                     {}};
  for (const TraceEvent& event : replay.events) {
    const int64_t ns = Relative(replay, event.ns());
    if (!window.Holds(ns)) continue;
    listing.rows.push_back({ns, int64_t{event.thread()}, NameOf(event.kind()),
                            replay.StageName(event.stage()), FrameOf(event),
                            OtherOf(replay, event), event.value()});
  }
  return listing;
}

Listing TraceView(const Replay& replay, Window window) {
  std::vector<Record> records;
  std::map<std::tuple<uint8_t, std::optional<size_t>, TraceKind, uint8_t>,
           size_t>
      numbers;
  for (size_t i = 0; i < replay.events.size(); ++i) {
    const TraceEvent& event = replay.events[i];
    const int64_t ns = Relative(replay, event.ns());
    if (!window.Holds(ns) || event.kind() == TraceKind::Operator) continue;
    if (!replay.work_of[i]) {
      records.push_back({replay.StageName(event.stage()), NameOf(event.kind()),
                         FrameOf(event), OtherOf(replay, event), ns,
                         event.kind() == TraceKind::Inference
                             ? Relative(replay, event.ns() + event.value())
                             : ns});
      continue;
    }
    const Work& work = replay.works[*replay.work_of[i]];
    const auto [number, added] = numbers.try_emplace(
        {work.stage, work.life, work.kind, work.lane}, records.size());
    if (added) {
      const std::string name = NameOf(work.kind);
      const bool is_work = work.kind == TraceKind::Begin;
      records.push_back({replay.StageName(work.stage),
                         is_work ? "work" : name.substr(0, name.find('_')),
                         is_work || work.kind == TraceKind::TaskBegin
                             ? Value(work.frame)
                             : Value(),
                         replay.Label(work.lane)});
    }
    AddToRecord(replay, event, work, records[number->second]);
  }
  Listing listing = {{{"stage"},
                      {"type"},
                      {"frame", Unit::kNumber},
                      {"detail"},
                      {"start_ns", Unit::kDuration},
                      {"finish_ns", Unit::kDuration},
                      {"wait_ns", Unit::kDuration},
                      {"inputs"},
                      {"outputs"}},
                     {}};
  for (const Record& record : records) listing.rows.push_back(record.Values());
  return listing;
}

Listing FramesView(const Replay& replay, Window window) {
  Listing listing = {{{"frame", Unit::kNumber},
                      {"start_ns", Unit::kDuration},
                      {"latency_ns", Unit::kDuration},
                      {"wait_ns", Unit::kDuration},
                      {"wasted_ns", Unit::kDuration},
                      {"outcome"},
                      {"critical_path"}},
                     {}};
  for (const Frame& frame : FramesOf(replay)) {
    if (!window.Holds(Relative(replay, frame.first_ns))) continue;
    std::vector<std::string> stages;
    uint64_t wait_ns = 0;
    for (const PathStep& step : frame.critical_path) {
      stages.push_back(step.stage);
      wait_ns += step.wait_ns;
    }
    listing.rows.push_back(
        {frame.id, Relative(replay, frame.first_ns),
         NumberOrUnknown(frame.latency_ns),
         frame.is_whole ? Value(static_cast<int64_t>(wait_ns)) : Value(),
         frame.drop.empty() ? Value()
                            : Value(static_cast<int64_t>(frame.wasted_ns)),
         frame.is_delivered   ? "delivered"
         : frame.drop.empty() ? "in flight"
                              : "dropped by " + frame.drop,
         fmt::format("{}", fmt::join(stages, " > "))});
  }
  return listing;
}

std::optional<int64_t> FrameAfter(const Replay& replay, int64_t ns) {
  std::optional<int64_t> after;
  for (const TraceEvent& event : replay.events) {
    if (Relative(replay, event.ns()) >= ns) break;
    if (event.kind() == TraceKind::Begin && event.frame() < INT64_MAX) {
      after = std::max(after.value_or(INT64_MIN), event.frame() + 1);
    }
  }
  return after;
}

}  // namespace opscope::analysis
