// Sits in a subgraph's `context->profiler`, in front of the runtime's own.
//
// Statuses, settings and delegates' events pass through here on their way to
// the telemetry struct; the interpreter's begins and ends do not. The struct's
// callbacks do not say who is calling, but while an event passes, Current()
// does, and proves that this subgraph's interpreter is alive.

#ifndef OPSCOPE_DELEGATES_SUBGRAPH_PROFILER_H_
#define OPSCOPE_DELEGATES_SUBGRAPH_PROFILER_H_

#include <atomic>
#include <cstdint>

#include "opscope/delegates/guards.h"
#include "opscope/delegates/live_subgraph.h"
#include "opscope/delegates/probe_context.h"
#include "opscope/delegates/xnnpack_timers.h"
#include "opscope/profiling/plan.h"
#include "opscope/profiling/profiler.h"

namespace opscope::delegates {

class InterpreterView;

// Apart from placement(), it belongs to the thread that runs its interpreter.
class SubgraphProfiler final : public Profiler {
 public:
  // How far the subgraph's current run has come.
  struct Progress {
    int32_t last_node = -1;
    int32_t open_partition = -1;
    // The partition whose kernels were last reported, in this run of it.
    int32_t reporting_partition = -1;
    // Only an interceptor sees a node's own status.
    bool node_failed = false;
  };

  // What its interpreter's view has found out about the subgraph.
  struct Notes {
    std::atomic<const profiling::SubgraphPlacement*> placement{nullptr};
    const profiling::SubgraphPlacement* undelegated_placement = nullptr;
    // A hash of them.
    uint64_t input_shapes = 0;
    // The statuses of delegation so far; the first is the probe's own.
    uint32_t delegations = 0;
    bool stale = false;
  };

  // Installs itself. `context` must be inside the probe's Prepare. It only
  // remembers `view`, for those who get its events.
  SubgraphProfiler(InterpreterView& view, ProbeContext& probe,
                   runtime::Context* context, int32_t index);

  // The subgraph profiler that this thread's current event came through, or
  // null.
  static SubgraphProfiler* Current();
  // That event's type, which the struct does not carry.
  static EventType CurrentType();
  // Whether the event with this tag only repeats a message of the vendor kit.
  static bool TakeEcho(const char* tag);

  // Who sits behind a context's profiler.
  struct Identity {
    // The subgraph profiler that `probe` installed earlier, if any.
    SubgraphProfiler* subgraph_profiler = nullptr;
    // Otherwise the subgraph's index, if the telemetry struct was reached.
    int64_t subgraph = -1;
  };
  // Prepare is not told its subgraph, but the runtime stamps the index on every
  // event. This sends one, which the struct must hand to AnswerIdentify.
  static Identity Identify(runtime::Context* context,
                           const ProbeContext& probe);
  static bool AnswerIdentify(const char* name, int64_t subgraph);
  // Whether any monitor has a subgraph profiler in the context's chain of
  // profilers.
  static bool IsInChainOf(runtime::Context* context);

  InterpreterView& view() const { return view_; }
  bool BelongsTo(const ProbeContext& probe) const { return &probe_ == &probe; }
  Notes& notes() { return notes_; }
  const Notes& notes() const { return notes_; }
  const LiveSubgraph& live() const { return live_; }
  Profiler* next() const { return next_; }
  int32_t index() const { return index_; }
  Progress& progress() { return progress_; }
  GpuGuard& gpu_guard() { return gpu_guard_; }
  XnnpackTimers& xnnpack_timers() { return xnnpack_timers_; }

  // Null where the subgraph could not be read. Safe from any thread.
  const profiling::SubgraphPlacement* placement() const {
    return notes_.placement.load(std::memory_order_acquire);
  }

  // Hides the profiler from the partition `node`, which is about to run.
  void Mute(int32_t node, Exposure exposure);
  void Unmute();

  uint32_t BeginEvent(const char* tag, EventType event_type,
                      int64_t event_metadata1,
                      int64_t event_metadata2) override;
  void EndEvent(uint32_t event_handle, int64_t event_metadata1,
                int64_t event_metadata2) override;
  void EndEvent(uint32_t event_handle) override;
  void AddEvent(const char* tag, EventType event_type, uint64_t metric,
                int64_t event_metadata1, int64_t event_metadata2) override;
  void AddEventWithData(const char* tag, EventType event_type,
                        const void* data) override;

 private:
  InterpreterView& view_;
  ProbeContext& probe_;
  const LiveSubgraph live_;
  Profiler* const next_;
  void* muted_profiler_ = nullptr;
  GpuGuard gpu_guard_{live_};
  XnnpackTimers xnnpack_timers_;
  const int32_t index_;
  Progress progress_;
  Notes notes_;
};

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_SUBGRAPH_PROFILER_H_
