#include "opscope/monitor/phases.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "opscope/platform/clock.h"
#include "opscope/platform/system.h"

namespace opscope::monitor {
namespace {

using profiling::Statistics;

struct OpenPhase {
  const Statistics* owner = nullptr;
  Phase phase = Phase::kModelLoad;
  uint64_t start_ticks = 0;
  size_t label_size = 0;
  std::array<char, 128> label = {};
};

struct Messages {
  const Statistics* owner = nullptr;
  size_t size = 0;
  std::array<char, 512> text = {};
};

thread_local OpenPhase open_phase;
thread_local Messages messages;
// The frame of the probe's last status, and when the last status was handled.
thread_local const void* creation_frame = nullptr;
thread_local uint64_t delegation_start_ticks = 0;
thread_local std::optional<uint64_t> delegation_start_bytes;

uint64_t NsSince(uint64_t ticks) {
  return platform::TickRate::OfThisMachine().ToNs(
      platform::Elapsed(ticks, platform::Ticks()));
}

// Apps often allocate, resize and allocate. Later allocations are each shape's.
bool IsFirstAllocation(MonitorState& state) {
  if (state.saved_allocations >= 2 * std::max<uint64_t>(state.interpreters, 1))
    return false;
  ++state.saved_allocations;
  return true;
}

}  // namespace

void BeginPhase(MonitorState& state, Phase phase, std::string_view label) {
  label = report::LastPartOf(label);
  if (Crumb* forgotten = Crumb::FindSetUp(&state)) forgotten->Release();
  if (Crumb* crumb = state.ClaimCrumb(phase, 0)) {
    crumb->SetDelegate(label);
    if (phase != Phase::kAllocation || IsFirstAllocation(state)) crumb->Save();
  }
  open_phase.owner = &state.statistics();
  open_phase.phase = phase;
  open_phase.label_size =
      label.copy(open_phase.label.data(), open_phase.label.size());
  if (phase == Phase::kDelegation)
    delegation_start_bytes = platform::ProcessBytes();
  delegation_start_ticks = open_phase.start_ticks = platform::Ticks();
}

void EndPhase(MonitorState& state) {
  if (open_phase.owner == &state.statistics()) {
    open_phase.owner = nullptr;
    profiling::EventView event;
    event.kind = report::EventKind::Phase;
    event.name = NameOf(open_phase.phase);
    event.ns = NsSince(open_phase.start_ticks);
    // A delegation's own statuses have timed it.
    if (open_phase.phase != Phase::kDelegation) state.statistics().Log(event);
  }
  if (Crumb* crumb = Crumb::FindSetUp(&state)) crumb->Release();
}

DelegationClock::DelegationClock(const Statistics& statistics,
                                 const void* frame, bool from_probe) {
  const bool marked =
      open_phase.owner == &statistics && open_phase.phase == Phase::kDelegation;
  if (marked) label_ = {open_phase.label.data(), open_phase.label_size};
  if (marked || (frame != nullptr && frame == creation_frame))
    ns_ = NsSince(delegation_start_ticks);
  const std::optional<uint64_t> bytes = platform::ProcessBytes();
  if (ns_ && bytes && delegation_start_bytes) {
    grown_bytes_ = static_cast<int64_t>(*bytes - *delegation_start_bytes);
  }
  delegation_start_bytes = bytes;
  if (from_probe || frame != creation_frame) {
    creation_frame = from_probe ? frame : nullptr;
  }
}

DelegationClock::~DelegationClock() {
  delegation_start_ticks = platform::Ticks();
}

void NoteMessage(const Statistics& statistics, const char* format,
                 va_list arguments) {
  if (std::exchange(messages.owner, &statistics) != &statistics)
    messages.size = 0;
  const size_t last = messages.text.size() - 1;
  if (messages.size > 0 && messages.size < last)
    messages.text[messages.size++] = ' ';
  va_list copy;
  va_copy(copy, arguments);
  const int length =
      std::vsnprintf(&messages.text[messages.size],
                     messages.text.size() - messages.size, format, copy);
  va_end(copy);
  messages.size = std::min(messages.size + std::max(length, 0), last);
  std::replace(messages.text.begin(), messages.text.end(), '\n', ' ');
}

[[gnu::hot]] std::string_view TakeMessages(const Statistics& statistics) {
  if (messages.owner != &statistics) return "";
  messages.owner = nullptr;
  return {messages.text.data(), messages.size};
}

}  // namespace opscope::monitor
