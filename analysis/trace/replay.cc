#include "opscope/analysis/trace/replay.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

namespace opscope::analysis {
namespace {

using report::TraceEvent;
using report::TraceKind;

std::string NameAt(const std::vector<std::string>& names, uint8_t number) {
  if (number == 0) return "";
  return number <= names.size() ? names[number - 1]
                                : "#" + std::to_string(number);
}

// A thread's events keep their order. Threads interleave by the latest time
// that each has read, which tasks and inferences, dated by others, leave alone.
// Operators follow their inference.
std::vector<TraceEvent> InOrder(std::vector<TraceEvent> events) {
  std::sort(events.begin(), events.end(), [](const auto& a, const auto& b) {
    return a.sequence() < b.sequence();
  });
  events.erase(std::unique(events.begin(), events.end(),
                           [](const auto& a, const auto& b) {
                             return a.sequence() == b.sequence();
                           }),
               events.end());
  // A time, the event to follow, and its own rank after that one.
  using Rank = std::tuple<uint64_t, size_t, size_t>;
  std::map<uint32_t, uint64_t> now;
  std::map<std::pair<uint32_t, uint64_t>, Rank> inferences;
  std::vector<std::pair<Rank, size_t>> order;
  for (size_t i = 0; i < events.size(); ++i) {
    if (events[i].kind() == TraceKind::Operator) continue;
    uint64_t& time = now[events[i].thread()];
    if (events[i].kind() <= TraceKind::Deliver || time == 0)
      time = std::max(time, events[i].ns());
    order.emplace_back(Rank(time, i, 0), i);
    if (events[i].kind() == TraceKind::Inference)
      inferences[{events[i].thread(), events[i].ns()}] = order.back().first;
  }
  for (size_t i = 0; i < events.size(); ++i) {
    if (events[i].kind() != TraceKind::Operator) continue;
    const auto next =
        inferences.upper_bound({events[i].thread(), events[i].ns()});
    const bool has_one = next != inferences.begin() &&
                         std::prev(next)->first.first == events[i].thread();
    Rank rank = has_one ? std::prev(next)->second : Rank(events[i].ns(), i, 0);
    std::get<2>(rank) = i + 1;
    order.emplace_back(rank, i);
  }
  std::sort(order.begin(), order.end());
  std::vector<TraceEvent> result;
  result.reserve(order.size());
  for (const auto& [rank, i] : order) result.push_back(events[i]);
  return result;
}

// Gives each frame its number, from its id and the life that events carry.
class Census {
 public:
  explicit Census(Replay& replay) : replay_(replay) {}

  std::optional<size_t> Add(const TraceEvent& event) {
    const TraceKind kind = event.kind();
    const bool is_packet =
        kind == TraceKind::Emit || kind == TraceKind::Consume;
    const std::vector<uint8_t>& back_edges = replay_.capture.back_edges;
    if (!HasFrame(event) || kind == TraceKind::Queue ||
        (is_packet &&
         std::count(back_edges.begin(), back_edges.end(), event.other()) > 0))
      return std::nullopt;
    Uses& uses = ids_[event.frame()];
    const auto [known, added] = uses.lives.try_emplace(event.life());
    // Lives come round again.
    constexpr size_t kRecent = 128;
    if (added || uses.count - known->second.turn > kRecent)
      known->second = {replay_.lives++, ++uses.count};
    return known->second.number;
  }

 private:
  struct Use {
    size_t number = 0;
    size_t turn = 0;
  };
  struct Uses {
    size_t count = 0;
    std::map<uint8_t, Use> lives;
  };

  Replay& replay_;
  std::map<int64_t, Uses> ids_;
};

class Pairer {
 public:
  explicit Pairer(Replay& replay) : replay_(replay) {}

  // In the order of the events.
  std::optional<size_t> Add(size_t index) {
    const TraceEvent& event = replay_.events[index];
    switch (event.kind()) {
      case TraceKind::Begin:
      case TraceKind::OpenBegin:
      case TraceKind::CloseBegin:
      case TraceKind::TaskBegin:
        return Begin(index);
      case TraceKind::End:
      case TraceKind::OpenEnd:
      case TraceKind::CloseEnd:
      case TraceKind::TaskEnd:
        return End(index);
      case TraceKind::Emit:
      case TraceKind::Consume:
        return AddPacket(index);
      case TraceKind::Inference:
        inference_of_[event.thread()] = replay_.inferences.size();
        replay_.inferences.push_back({event.ns(),
                                      static_cast<uint64_t>(event.value()),
                                      static_cast<uint64_t>(event.frame()),
                                      event.thread(),
                                      {}});
        return std::nullopt;
      case TraceKind::Operator:
        AddOperator(event);
        return std::nullopt;
      default:
        return std::nullopt;
    }
  }

  // After all events, since a consumer's may come first at the same time.
  void LinkInputs() {
    for (Work& work : replay_.works) {
      for (Input& input : work.inputs) Link(input);
    }
    for (Input& input : replay_.loose_inputs) Link(input);
  }

 private:
  // The kind of its beginning, its stage, frame and start.
  using Key = std::tuple<TraceKind, uint8_t, int64_t, uint64_t>;

  void Link(Input& input) {
    const std::optional<size_t>& life = replay_.life_of[input.consumption];
    if (!life) return;
    const uint64_t ns = replay_.events[input.consumption].ns();
    auto after = emissions_.upper_bound({input.stream, *life, ns});
    if (after == emissions_.begin()) return;
    const auto& [key, emission] = *--after;
    if (std::get<0>(key) == input.stream && std::get<1>(key) == *life)
      input.emission = emission;
  }

  size_t Start(size_t index, TraceKind kind, uint64_t ns) {
    const TraceEvent& event = replay_.events[index];
    replay_.works.push_back({kind, event.stage(), event.other(), event.frame(),
                             event.thread(), ns, std::nullopt,
                             replay_.life_of[index]});
    return replay_.works.size() - 1;
  }

  // The stage's work that a thread is inside.
  std::optional<size_t> OpenWork(uint32_t thread, uint8_t stage,
                                 int64_t frame) const {
    const auto own = latest_.find({thread, stage});
    const auto token = tokens_.find({stage, frame});
    const bool has_own =
        own != latest_.end() && !replay_.works[own->second].finish_ns;
    if (has_own && replay_.works[own->second].frame == frame)
      return own->second;
    if (token != tokens_.end()) return token->second;
    return has_own ? std::optional(own->second) : std::nullopt;
  }

  size_t Begin(size_t index) {
    const TraceEvent& event = replay_.events[index];
    const Key key = {event.kind(), event.stage(), event.frame(), event.ns()};
    // Another thread's end may come first at the same time.
    if (const auto ended = unbegun_.extract(key)) return ended.mapped();
    const size_t number = Start(index, event.kind(), event.ns());
    open_.emplace(key, number);
    Work& work = replay_.works[number];
    if (work.is_task()) return number;
    work.has_token = event.value() < 0;
    if (event.value() > 0)
      work.parent = OpenWork(event.thread(), event.value(), event.frame());
    (work.has_token ? tokens_[{work.stage, work.frame}]
                    : latest_[{work.thread, work.stage}]) = number;
    return number;
  }

  size_t End(size_t index) {
    const TraceEvent& event = replay_.events[index];
    const auto begin =
        static_cast<TraceKind>(static_cast<int>(event.kind()) - 1);
    const uint64_t start_ns =
        event.ns() - std::min<uint64_t>(event.value(), event.ns());
    const Key key = {begin, event.stage(), event.frame(), start_ns};
    // Of like work on several threads, this thread's own.
    const auto [first, last] = open_.equal_range(key);
    const auto own = std::find_if(first, last, [&](const auto& each) {
      return replay_.works[each.second].thread == event.thread();
    });
    const auto open = own != last ? open_.extract(own) : open_.extract(key);
    const size_t work =
        open ? open.mapped() : unbegun_[key] = Start(index, begin, start_ns);
    replay_.works[work].finish_ns = event.ns();
    return work;
  }

  std::optional<size_t> AddPacket(size_t index) {
    const TraceEvent& event = replay_.events[index];
    const std::optional<size_t> work =
        OpenWork(event.thread(), event.stage(), event.value());
    const std::optional<size_t>& life = replay_.life_of[index];
    if (event.kind() == TraceKind::Consume) {
      (work ? replay_.works[*work].inputs : replay_.loose_inputs)
          .push_back({event.other(), event.frame(), index});
    } else if (life) {
      emissions_[{event.other(), *life, event.ns()}] = index;
    }
    return work;
  }

  void AddOperator(const TraceEvent& event) {
    const auto found = inference_of_.find(event.thread());
    if (found == inference_of_.end()) return;
    NestedInference& inference = replay_.inferences[found->second];
    const uint64_t offset = event.ns() - inference.start_ns;
    if (offset > inference.ns) return;  // Its own inference was overwritten.
    const auto id = static_cast<uint64_t>(event.frame());
    inference.spans.emplace_back(offset, event.value(), id >> 32, id);
  }

  Replay& replay_;
  std::multimap<Key, size_t> open_;
  std::map<Key, size_t> unbegun_;
  // By thread and stage; and by stage and frame.
  std::map<std::pair<uint32_t, uint8_t>, size_t> latest_;
  std::map<std::pair<uint8_t, int64_t>, size_t> tokens_;
  std::map<uint32_t, size_t> inference_of_;
  // By stream, frame and time.
  std::map<std::tuple<uint8_t, size_t, uint64_t>, size_t> emissions_;
};

}  // namespace

bool HasFrame(const TraceEvent& event) {
  const TraceKind kind = event.kind();
  return kind <= TraceKind::End ||
         (kind >= TraceKind::Emit && kind <= TraceKind::TaskEnd &&
          kind != TraceKind::Throttle);
}

Replay::Replay(const report::CaptureT& capture)
    : capture(capture), events(InOrder(capture.events)) {
  Census census(*this);
  Pairer pairer(*this);
  std::optional<int64_t> lowest;
  if (!events.empty()) base_ns = UINT64_MAX;
  for (const TraceEvent& event : events) {
    life_of.push_back(census.Add(event));
    work_of.push_back(pairer.Add(work_of.size()));
    base_ns = std::min(base_ns, event.ns());
    if (HasFrame(event))
      lowest = std::min(lowest.value_or(INT64_MAX), event.frame());
  }
  pairer.LinkInputs();
  base_frame = lowest.value_or(0);
}

std::string Replay::StageName(uint8_t number) const {
  return NameAt(capture.stages, number);
}
std::string Replay::StreamName(uint8_t number) const {
  return NameAt(capture.streams, number);
}
std::string Replay::Label(uint8_t number) const {
  return NameAt(capture.labels, number);
}

}  // namespace opscope::analysis
