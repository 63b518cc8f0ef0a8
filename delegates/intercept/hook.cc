#include "opscope/delegates/intercept/hook.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "opscope/delegates/context_table.h"
#include "opscope/delegates/partition_map.h"
#include "opscope/platform/mutex.h"
#include "opscope/runtime/names.h"

namespace opscope::delegates {
namespace {

using telemetry::TelemetryProfiler;

ContextTable<Hook> all_hooks;
// For a hook's `target_`, which Detach reads from any thread.
platform::ForkSafeMutex targets_mutex;

// The app's profiler may be a shim like this one, which leads back here.
thread_local const Hook* forwarding = nullptr;

// The runtime knows such a node by its `invoke`, and would take a wrapped one.
bool IsUnresolved(const runtime::Registration& registration) {
  return registration.builtin_code == runtime::kBuiltinCustom &&
         registration.prepare == nullptr;
}

// False if a partition must not see a profiler, and cannot be wrapped.
bool WrapNodes(const LiveSubgraph& live) {
  bool is_safe = true;
  for (const int32_t index : runtime::Ints(live.ExecutionPlan())) {
    const LiveNode node = live.NodeAt(index);
    runtime::Registration& registration = *node.registration;
    if (!IsUnresolved(registration))
      registration.invoke = TrampolineFor(registration.invoke);
    is_safe = is_safe && (!node.is_partition() || live.IsAnnounced(node) ||
                          ExposureOf(DelegateNameOf(node)) != Exposure::kNever);
  }
  return is_safe;
}

bool HasWrappedNode(const LiveSubgraph& live) {
  const runtime::Ints plan(live.ExecutionPlan());
  return std::any_of(plan.begin(), plan.end(), [&](int32_t index) {
    return IsTrampoline(live.NodeAt(index).registration->invoke);
  });
}

}  // namespace

bool Hook::Revisit(runtime::Context* context) {
  Hook* hook = all_hooks.Find(context);
  // The hook may be that of an earlier interpreter at the same address.
  if (hook == nullptr ||
      (context->profiler != static_cast<Profiler*>(hook) &&
       !HasWrappedNode(LiveSubgraph(context, /*is_hooked=*/true)))) {
    return Tap::IsTapped(context);
  }
  Tap* tap = hook->tap_;
  if (tap == nullptr) {
    hook->Unchain();  // The delegates that follow have no guard now.
    return false;
  }
  tap->gpu_guard().ShowProfiler();
  tap->view().MarkStale(*tap);
  hook->wrapped_layout_ = nullptr;
  return true;
}

void Hook::Attach(runtime::Context* context, int32_t subgraph,
                  const Target& target) {
  Hook& hook = all_hooks.FindOrAdd(context);
  std::unique_lock lock(targets_mutex);
  hook.target_ = &target;
  hook.context_ = context;
  hook.tap_ = nullptr;
  lock.unlock();
  if (context->profiler != static_cast<Profiler*>(&hook))
    hook.previous_ = static_cast<Profiler*>(context->profiler);
  hook.wrapped_layout_ = nullptr;
  hook.node_stride_ = 0;
  hook.last_earlier_partition_ = -1;
  target.probe.SetHooked();

  // The probe reads the layout at once, so it must find the nodes wrapped.
  const LiveSubgraph live(context, /*is_hooked=*/true);
  WrapNodes(live);
  for (const int32_t index : runtime::Ints(live.ExecutionPlan())) {
    if (!live.NodeAt(index).is_partition()) continue;
    hook.last_earlier_partition_ =
        std::max(hook.last_earlier_partition_, index);
    target.probe.AddBlindSpot(report::BlindSpot::EarlierDelegates);
  }
  Profiler* const stamp = &hook.stamp_.emplace(target.profiler, subgraph);
  context->profiler = stamp;
  target.probe.delegate()->prepare(context, target.probe.delegate());
  // The probe has put a tap in front, or nothing if it could not.
  auto* const front = static_cast<Profiler*>(context->profiler);
  hook.tap_ = front != stamp ? static_cast<Tap*>(front) : nullptr;
  context->profiler = hook.tap_ != nullptr ? &hook : hook.previous_;
}

void Hook::Detach(const Target& target) {
  const std::lock_guard lock(targets_mutex);
  all_hooks.ForEach([&](Hook& hook) {
    if (hook.target_ != &target) return;
    hook.target_ = nullptr;
    hook.tap_ = nullptr;
  });
}

void Hook::Unchain() {
  if (context_->profiler == static_cast<Profiler*>(this))
    context_->profiler = previous_;
}

// Inside a callback, the interpreter's other subgraphs are alive too.
void Hook::StepAside() {
  const Target* const target = target_;
  tap_.load()->AddEvent(
      "opscope stopped, since it cannot hide from this delegate",
      EventType::TELEMETRY_DELEGATE_EVENT,
      telemetry::TelemetryStatusCode(
          telemetry::TelemetrySource::TFLITE_CUSTOM_DELEGATE, runtime::kError)
          .code(),
      -1, 0);
  const std::lock_guard lock(targets_mutex);
  all_hooks.ForEach([&](Hook& hook) {
    if (hook.target_ != target) return;
    hook.tap_ = nullptr;
    hook.Unchain();
  });
}

runtime::Status Hook::Run(runtime::Context* context, runtime::Node* node,
                          runtime::NodeFunction invoke) {
  if (Hook* hook = all_hooks.Find(context)) {
    if (Tap* tap = hook->tap_.load(std::memory_order_acquire))
      return hook->RunNode(*tap, node, invoke);
    hook->Unchain();
  }
  return invoke(context, node);
}

runtime::Status Hook::RunNode(Tap& tap, runtime::Node* node,
                              runtime::NodeFunction invoke) {
  void*& profiler = context_->profiler;
  if (profiler != static_cast<Profiler*>(this)) tap.gpu_guard().ShowProfiler();
  if (profiler != static_cast<Profiler*>(this)) {
    // The app has set another profiler, and so freed the one before.
    previous_ = static_cast<Profiler*>(
        std::exchange(profiler, static_cast<Profiler*>(this)));
    tap.view().MarkStale(tap);
    wrapped_layout_ = nullptr;
  }
  const int32_t index = IndexOf(tap, node);
  if (index < 0) return invoke(context_, node);

  TfLiteTelemetryProfilerStruct* const target = target_->profiler;
  const uint32_t handle = target->ReportBeginOpInvokeEvent(
      target, target_->wants_names ? NameOf(tap, index) : "", index,
      tap.index());
  // The tap has muted it; or XNNPACK started without a profiler, and would log
  // an error on finding one.
  void* const shown = profiler;
  if (node->delegate != nullptr &&
      (shown == nullptr || (index <= last_earlier_partition_ &&
                            ExposureOf(DelegateNameOf(tap.live().NodeAt(
                                index))) != Exposure::kAlways))) {
    profiler = previous_;
    // The app's profiler gets XNNPACK's kernels on every run.
    if (previous_ != nullptr) tap.xnnpack_timers().Resume();
  }
  const runtime::Status status = invoke(context_, node);
  if (node->delegate != nullptr) profiler = shown;
  if (handle != TelemetryProfiler::kNoEvent)
    target->ReportEndOpInvokeEvent(target, handle);
  tap.progress().node_failed = status != runtime::kOk;
  return status;
}

// The runtime keeps nodes in an array, which moves as it grows.
int32_t Hook::IndexOf(const Tap& tap, const runtime::Node* node) {
  const auto address = [&](int32_t index) {
    return reinterpret_cast<uintptr_t>(tap.live().NodeAt(index).node);
  };
  const uintptr_t first = address(0);
  const uintptr_t offset = reinterpret_cast<uintptr_t>(node) - first;
  if (offset == 0) return 0;
  if (node_stride_ == 0) node_stride_ = address(1) - first;
  const uintptr_t index = offset / node_stride_;
  return index * node_stride_ == offset && index <= INT32_MAX
             ? static_cast<int32_t>(index)
             : -1;
}

const char* Hook::NameOf(const Tap& tap, int32_t index) {
  const LiveNode node = tap.live().NodeAt(index);
  if (node.is_partition()) return DelegateNameOf(node).data();
  if (tap.layout() == nullptr) return "";
  const auto& nodes = tap.layout()->graph->description.nodes;
  return static_cast<size_t>(index) < nodes.size() ? nodes[index]->type.c_str()
                                                   : "";
}

template <typename Function>
void Hook::TellPrevious(const Function& tell) {
  if (previous_ == nullptr) return;
  const Hook* const outer = std::exchange(forwarding, this);
  tell(*previous_);
  forwarding = outer;
}

uint32_t Hook::BeginEvent(const char* tag, EventType event_type,
                          int64_t event_metadata1, int64_t event_metadata2) {
  if (forwarding == this) return 0;
  Tap* tap = tap_;
  const uint32_t ours =
      tap != nullptr
          ? tap->BeginEvent(tag, event_type, event_metadata1, event_metadata2)
          : TelemetryProfiler::kNoEvent;
  uint32_t handle = ours;
  TellPrevious([&](Profiler& previous) {
    handle =
        previous.BeginEvent(tag, event_type, event_metadata1, event_metadata2);
    handles_[spans_++ % handles_.size()] = uint64_t{handle} << 32 | ours;
  });
  return handle;
}

void Hook::EndOwnEvent(uint32_t event_handle) {
  Tap* tap = tap_;
  if (tap == nullptr) return;
  if (previous_ == nullptr) return tap->EndEvent(event_handle);
  const uint32_t next = spans_;
  for (uint32_t age = 1; age <= handles_.size(); ++age) {
    std::atomic<uint64_t>& place = handles_[(next - age) % handles_.size()];
    const uint64_t pair = place;
    if (pair == 0 || pair >> 32 != event_handle) continue;
    place = 0;
    return tap->EndEvent(static_cast<uint32_t>(pair));
  }
}

void Hook::EndEvent(uint32_t event_handle, int64_t event_metadata1,
                    int64_t event_metadata2) {
  if (forwarding == this) return;
  EndOwnEvent(event_handle);
  TellPrevious([&](Profiler& previous) {
    previous.EndEvent(event_handle, event_metadata1, event_metadata2);
  });
}

void Hook::EndEvent(uint32_t event_handle) {
  if (forwarding == this) return;
  EndOwnEvent(event_handle);
  TellPrevious([&](Profiler& previous) { previous.EndEvent(event_handle); });
}

void Hook::AddEvent(const char* tag, EventType event_type, uint64_t metric,
                    int64_t event_metadata1, int64_t event_metadata2) {
  if (forwarding == this) return;
  if (Tap* tap = tap_) {
    const std::string_view status = event_type == EventType::TELEMETRY_EVENT
                                        ? profiling::BoundedName(tag)
                                        : "";
    bool is_safe =
        status != runtime::kDelegationEvent || WrapNodes(tap->live());
    tap->AddEvent(tag, event_type, metric, event_metadata1, event_metadata2);
    // Older runtimes make new partitions with no status, so one run is missed.
    if (status == runtime::kInvokeEvent && wrapped_layout_ != tap->layout()) {
      wrapped_layout_ = tap->layout();
      is_safe = WrapNodes(tap->live());
      tap->view().MarkStale(*tap);
    }
    if (!is_safe) StepAside();
  }
  TellPrevious([&](Profiler& previous) {
    previous.AddEvent(tag, event_type, metric, event_metadata1,
                      event_metadata2);
  });
}

void Hook::AddEventWithData(const char* tag, EventType event_type,
                            const void* data) {
  if (forwarding == this) return;
  TellPrevious([&](Profiler& previous) {
    previous.AddEventWithData(tag, event_type, data);
  });
  if (Tap* tap = tap_) tap->AddEventWithData(tag, event_type, data);
}

}  // namespace opscope::delegates
