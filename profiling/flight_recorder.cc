#include "opscope/profiling/flight_recorder.h"

#include <algorithm>
#include <utility>

#include "opscope/runtime/layouts.h"

namespace opscope::profiling {
namespace {

using platform::Distance;

constexpr size_t kWordsPerSpan = 3;
// Room for a short loop.
constexpr size_t kExtraWords = 384;

}  // namespace

void Flight::HalveTimes() {
  ++shift_;
  for (size_t at = 0; at < size_; at += SizeOfRecord(words_[at])) {
    const bool is_kernel = (words_[at] & kMaxCount) == 0;
    for (size_t i = is_kernel ? 2 : 1; i < SizeOfRecord(words_[at]); ++i)
      words_[at + i] /= 2;
  }
}

void Flight::CopyFrom(const Flight& other) {
  uint32_t* const words = words_;
  const size_t capacity = capacity_;
  *this = other;
  words_ = words;
  capacity_ = capacity;
  std::copy_n(other.words_, size_, words_);
}

void FlightRecorder::Grow(size_t capacity) {
  if (capacity <= flights_[kCurrent].capacity_) return;
  std::unique_ptr<uint32_t[]> words(new uint32_t[capacity * kSlots]);
  for (size_t i = 0; i < kSlots; ++i) {
    Flight& flight = flights_[i];
    std::copy_n(flight.words_, flight.size_, &words[i * capacity]);
    flight.words_ = &words[i * capacity];
    flight.capacity_ = capacity;
  }
  words_ = std::move(words);
}

void FlightRecorder::Reserve(size_t spans) {
  const size_t had = flights_[kCurrent].capacity_;
  const size_t needed = kExtraWords + kWordsPerSpan * (reserved_spans_ + spans);
  // A model may have hundreds of small subgraphs, which come one by one.
  if (needed > had) Grow(std::max(needed, had + had / 8));
  reserved_spans_ += spans;
}

Flight& FlightRecorder::Resume(uint64_t start_ticks, bool from_start) {
  Flight& flight = flights_[kCurrent];
  if (!from_start && flight.start_ticks_ == start_ticks) return flight;
  flight.start_ticks_ = start_ticks;
  flight.size_ = flight.shift_ = 0;
  flight.has_kernels_ = false;
  flight.is_partial_ = !from_start;
  return flight;
}

bool FlightRecorder::IsMoreTypical(const Flight& flight) const {
  const Flight& kept = flights_[kTypical];
  const auto typical = static_cast<uint64_t>(flight.evidence_.typical_ns);
  // Reporting kernels takes time, so those runs get more room.
  const auto is_close = [&](const Flight& other) {
    return Distance(other.ns_, typical) <=
           typical / (other.has_kernels_ ? 3 : 10);
  };
  if (kept.start_ticks_ == 0) return true;
  if (is_close(kept) && kept.has_kernels_ != flight.has_kernels_)
    return flight.has_kernels_ && is_close(flight);
  return Distance(flight.ns_, typical) + typical / 32 <
         Distance(kept.ns_, typical);
}

void FlightRecorder::KeepIfSlowest(const Flight& flight) {
  Flight& fastest = *std::min_element(
      flights_.begin() + kSlowest, flights_.begin() + kFailed,
      [](const Flight& a, const Flight& b) { return a.ns_ < b.ns_; });
  if (flight.ns_ > fastest.ns_) fastest.CopyFrom(flight);
}

void FlightRecorder::KeepFailed(const Flight& flight) {
  Flight& oldest = *std::min_element(flights_.begin() + kFailed, flights_.end(),
                                     [](const Flight& a, const Flight& b) {
                                       return a.start_ticks_ < b.start_ticks_;
                                     });
  if (flight.start_ticks_ > oldest.start_ticks_) oldest.CopyFrom(flight);
}

void FlightRecorder::Finish(uint64_t ns, uint32_t status, bool steady,
                            const Evidence& evidence) {
  Flight& flight = flights_[kCurrent];
  flight.ns_ = ns;
  flight.status_ = status;
  flight.evidence_ = evidence;
  if (status != runtime::kOk) {
    KeepFailed(flight);
  } else if (steady) {
    KeepIfSlowest(flight);
    if (IsMoreTypical(flight)) flights_[kTypical].CopyFrom(flight);
  }
  // Another thread's inferences may have waited longer to be folded.
  if (flight.start_ticks_ >= flights_[kLatest].start_ticks_)
    std::swap(flight, flights_[kLatest]);
  flight.start_ticks_ = 0;
}

[[gnu::cold]] void FlightRecorder::TakeFrom(FlightRecorder& other) {
  for (size_t slot = kLatest; slot < kSlots; ++slot) {
    Flight& flight = other.flights_[slot];
    if (flight.start_ticks_ == 0) continue;
    Grow(flight.size_);
    if (slot >= kFailed) {
      KeepFailed(flight);
    } else if (slot >= kSlowest) {
      KeepIfSlowest(flight);
    } else if (slot == kTypical
                   ? IsMoreTypical(flight)
                   : flight.start_ticks_ > flights_[kLatest].start_ticks_) {
      flights_[slot].CopyFrom(flight);
    }
    flight.start_ticks_ = flight.ns_ = 0;
  }
}

[[gnu::cold]] void FlightRecorder::Read(const Plan& plan,
                                        report::PlanT& into) const {
  for (size_t slot = kLatest; slot < kSlots; ++slot) {
    const Flight& flight = flights_[slot];
    if (flight.start_ticks_ == 0) continue;
    report::TimelineT& timeline = report::Append(into.timelines);
    timeline.kept = slot >= kFailed    ? report::Kept::Failed
                    : slot >= kSlowest ? report::Kept::Slowest
                    : slot == kTypical ? report::Kept::Typical
                                       : report::Kept::Latest;
    timeline.start_unix_ns =
        platform::Epoch::OfThisProcess().ToUnixNs(flight.start_ticks_);
    timeline.ns = flight.ns_;
    timeline.status = flight.status_;
    timeline.is_partial = flight.is_partial_;
    flight.ForEachSpan(
        [&](const report::Span& span) { timeline.spans.push_back(span); });
    const Evidence& evidence = flight.evidence_;
    timeline.pace = evidence.pace;
    timeline.typical_ns = evidence.typical_ns;
    timeline.idle_ns = evidence.idle_ns;
    timeline.cpu_ns = evidence.cpu_ns;
    timeline.core = evidence.core;
    timeline.cluster = evidence.cluster;  // NOLINT(bugprone-signed-char-misuse)
    timeline.thermal = evidence.thermal;
    timeline.millicelsius = evidence.millicelsius;
    timeline.kilohertz = evidence.kilohertz;
    plan.size_classes.ForEach([&](const SizeClass& size_class) {
      if (size_class.id == static_cast<uint8_t>(evidence.size_class))
        timeline.max_elements = size_class.max_elements;
    });
    if (evidence.tags == nullptr) continue;
    for (const auto& tag : evidence.tags->tags)
      report::Append(timeline.tags, *tag);
  }
}

}  // namespace opscope::profiling
