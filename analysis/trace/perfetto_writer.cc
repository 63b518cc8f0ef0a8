#include "opscope/analysis/trace/perfetto_writer.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

using protozero::pbf_writer;

// Field numbers and values from Perfetto's trace.proto.
enum Trace : uint8_t { kPacket = 1 };
enum Packet : uint8_t {
  kClockSnapshot = 6,
  kTimestamp = 8,
  kSequence = 10,
  kTrackEvent = 11,
  kTrackDescriptor = 60
};
enum Snapshot : uint8_t { kClock = 1 };
enum Clock : uint8_t { kClockId = 1, kClockNs = 2 };
enum BuiltinClock : uint8_t { kRealTime = 1, kMonotonic = 3, kBoot = 6 };
enum Descriptor : uint8_t {
  kUuid = 1,
  kTrackName = 2,
  kProcess = 3,
  kThread = 4,
  kParent = 5,
  kCounter = 8
};
enum Owner : uint8_t { kPid = 1, kTid = 2, kThreadName = 5, kProcessName = 6 };
enum CounterDescriptor : uint8_t { kUnit = 3 };
enum TrackEvent : uint8_t {
  kAnnotation = 4,
  kType = 9,
  kTrack = 11,
  kCategory = 22,
  kName = 23,
  kValue = 30,
  kFlow = 47,
  kTerminatingFlow = 48
};
enum Annotation : uint8_t { kText = 6, kKey = 10 };
enum Type : uint8_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounterValue = 4 };

// Above every real one.
constexpr int32_t kFirstMadeUpPid = 5'000'000;

void WriteClocks(const report::ClocksT& clocks, std::string& trace) {
  pbf_writer root(trace);
  pbf_writer packet(root, kPacket);
  packet.add_uint32(kSequence, 1);
  pbf_writer snapshot(packet, kClockSnapshot);
  for (const auto& [id, ns] : {std::pair(kBoot, clocks.boot_ns),
                               {kMonotonic, clocks.monotonic_ns},
                               {kRealTime, clocks.unix_ns}}) {
    pbf_writer clock(snapshot, kClock);
    clock.add_uint32(kClockId, id);
    clock.add_uint64(kClockNs, ns);
  }
}

uint64_t EndOf(const PerfettoWriter::Slice& slice) {
  return slice.start_ns + slice.ns.value_or(0);
}

}  // namespace

struct PerfettoWriter::Event {
  uint64_t ns;
  Track track;
  Type type;
  const Slice* slice;
  int64_t value;
};

PerfettoWriter::Track PerfettoWriter::AddProcess(const std::string& name,
                                                 std::optional<int32_t> id) {
  tracks_.push_back({ValidUtf8(name)});
  tracks_.back().process_id =
      id.value_or(kFirstMadeUpPid + static_cast<int32_t>(tracks_.size()));
  return tracks_.size() - 1;
}

PerfettoWriter::Track PerfettoWriter::AddTrack(Track parent,
                                               const std::string& name) {
  tracks_.push_back({ValidUtf8(name), parent});
  return tracks_.size() - 1;
}

PerfettoWriter::Track PerfettoWriter::AddThread(Track process, uint32_t id,
                                                const std::string& name) {
  const Track track = AddTrack(process, name);
  tracks_[track].thread = id;
  return track;
}

PerfettoWriter::Track PerfettoWriter::AddCounter(Track parent,
                                                 const std::string& name,
                                                 Unit unit) {
  const Track track = AddTrack(parent, name);
  tracks_[track].unit = unit;
  return track;
}

void PerfettoWriter::AddEvents(Track track, std::vector<Event>& events) {
  constexpr size_t kMaxLanes = 64;
  for (const auto& [ns, value] : tracks_[track].values)
    events.push_back({ns, track, kCounterValue, nullptr, value});
  std::stable_sort(
      tracks_[track].slices.begin(), tracks_[track].slices.end(),
      [](const Slice& a, const Slice& b) { return a.start_ns < b.start_ns; });
  struct Lane {
    Track track;
    std::vector<uint64_t> ends;
  };
  std::vector<Lane> lanes = {{track, {}}};
  const auto close = [&](Lane& lane, uint64_t until) {
    for (; !lane.ends.empty() && lane.ends.back() <= until;
         lane.ends.pop_back()) {
      events.push_back({lane.ends.back(), lane.track, kEnd, nullptr, 0});
    }
  };
  // Adding a track moves the list of tracks, but not their slices.
  const Slice* const slices = tracks_[track].slices.data();
  for (size_t i = 0; i < tracks_[track].slices.size(); ++i) {
    const Slice& slice = slices[i];
    size_t lane = 0;
    for (;; ++lane) {
      if (lane == lanes.size())
        lanes.push_back(
            {AddTrack(*tracks_[track].parent, tracks_[track].name), {}});
      close(lanes[lane], slice.start_ns);
      if (lanes[lane].ends.empty() || EndOf(slice) <= lanes[lane].ends.back() ||
          lane == kMaxLanes)
        break;
    }
    std::vector<uint64_t>& ends = lanes[lane].ends;
    events.push_back({slice.start_ns, lanes[lane].track,
                      slice.ns ? kBegin : kInstant, &slice, 0});
    if (slice.ns)
      ends.push_back(
          std::min(EndOf(slice), ends.empty() ? UINT64_MAX : ends.back()));
  }
  for (Lane& lane : lanes) close(lane, UINT64_MAX);
}

void PerfettoWriter::WriteTrack(Track track, std::string& trace) const {
  const TrackInfo& info = tracks_[track];
  pbf_writer root(trace);
  pbf_writer packet(root, kPacket);
  packet.add_uint32(kSequence, 1);
  pbf_writer descriptor(packet, kTrackDescriptor);
  descriptor.add_uint64(kUuid, track + 1);
  if (!info.parent || info.thread) {
    pbf_writer owner(descriptor, info.thread ? kThread : kProcess);
    owner.add_int32(kPid, tracks_[info.parent.value_or(track)].process_id);
    if (info.thread) owner.add_int64(kTid, *info.thread);
    if (!info.name.empty())
      owner.add_string(info.thread ? kThreadName : kProcessName, info.name);
    return;
  }
  descriptor.add_uint64(kParent, *info.parent + 1);
  descriptor.add_string(kTrackName, info.name);
  if (info.unit)
    pbf_writer(descriptor, kCounter)
        .add_enum(kUnit, static_cast<int32_t>(*info.unit));
}

std::string PerfettoWriter::Finish(const report::ClocksT* clocks) && {
  std::vector<Event> events;
  for (Track track = 0; track < tracks_.size(); ++track)
    AddEvents(track, events);
  std::stable_sort(events.begin(), events.end(),
                   [](const Event& a, const Event& b) { return a.ns < b.ns; });
  std::string trace;
  // A track comes first: that is how the command knows its own traces.
  for (Track track = 0; track < tracks_.size(); ++track)
    WriteTrack(track, trace);
  if (clocks != nullptr) WriteClocks(*clocks, trace);
  pbf_writer root(trace);
  for (const Event& event : events) {
    pbf_writer packet(root, kPacket);
    packet.add_uint64(kTimestamp,
                      clocks != nullptr ? event.ns : event.ns - events[0].ns);
    packet.add_uint32(kSequence, 1);
    pbf_writer body(packet, kTrackEvent);
    body.add_enum(kType, event.type);
    body.add_uint64(kTrack, event.track + 1);
    if (event.type == kCounterValue) body.add_int64(kValue, event.value);
    if (event.slice == nullptr) continue;
    body.add_string(kName, ValidUtf8(event.slice->name));
    body.add_string(kCategory, event.slice->category);
    for (const uint64_t arrow : event.slice->arrows_out)
      body.add_fixed64(kFlow, arrow);
    for (const uint64_t arrow : event.slice->arrows_in)
      body.add_fixed64(kTerminatingFlow, arrow);
    for (const auto& [key, text] : event.slice->notes) {
      pbf_writer annotation(body, kAnnotation);
      annotation.add_string(kKey, key);
      annotation.add_string(kText, ValidUtf8(text));
    }
  }
  return trace;
}

}  // namespace opscope::analysis
