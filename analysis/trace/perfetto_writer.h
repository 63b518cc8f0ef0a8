// Builds a trace of Perfetto's TrackEvent packets. Text may hold anything.

#ifndef OPSCOPE_ANALYSIS_TRACE_PERFETTO_WRITER_H_
#define OPSCOPE_ANALYSIS_TRACE_PERFETTO_WRITER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::analysis {

class PerfettoWriter {
 public:
  using Track = size_t;

  struct Slice {
    std::string name;
    const char* category = "";
    uint64_t start_ns = 0;
    // Nothing for an instant.
    std::optional<uint64_t> ns;
    std::vector<std::pair<const char*, std::string>> notes;
    // An arrow has a number, and leads from one slice to one other.
    std::vector<uint64_t> arrows_out;
    std::vector<uint64_t> arrows_in;
  };

  enum class Unit : uint8_t { kCount = 2, kBytes = 3 };

  // Without an id, it gets one that no real process has.
  Track AddProcess(const std::string& name, std::optional<int32_t> id);
  Track AddThread(Track process, uint32_t id, const std::string& name);
  Track AddTrack(Track parent, const std::string& name);
  Track AddCounter(Track parent, const std::string& name, Unit unit);

  // Is added to the times that follow, modulo 2^64.
  void SetShift(uint64_t ns) { shift_ns_ = ns; }

  // Of slices with the same start, add the outer one first. One that
  // overlaps another without lying inside it goes to a track beside this one.
  void Add(Track track, Slice slice) {
    slice.start_ns += shift_ns_;
    tracks_[track].slices.push_back(std::move(slice));
  }
  void AddValue(Track counter, uint64_t ns, int64_t value) {
    tracks_[counter].values.emplace_back(ns + shift_ns_, value);
  }

  // With `clocks`, times are on its boot clock; else they count from the
  // earliest.
  std::string Finish(const report::ClocksT* clocks) &&;

 private:
  struct TrackInfo {
    std::string name;
    std::optional<Track> parent;
    std::optional<uint32_t> thread;
    std::optional<Unit> unit;
    int32_t process_id = 0;
    std::vector<Slice> slices;
    std::vector<std::pair<uint64_t, int64_t>> values;
  };
  struct Event;

  void AddEvents(Track track, std::vector<Event>& events);
  void WriteTrack(Track track, std::string& trace) const;

  std::vector<TrackInfo> tracks_;
  uint64_t shift_ns_ = 0;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_TRACE_PERFETTO_WRITER_H_
