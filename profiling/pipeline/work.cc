#include "opscope/profiling/pipeline/work.h"

#include <algorithm>
#include <array>

namespace opscope::profiling {

using report::TraceKind;

struct Marks::Work {
  // To be compared, not followed, unless its pipeline is known to be alive.
  Stage* stage;
  uint64_t pipeline_id;
  uint64_t generation;
  int64_t frame;
  uint64_t start_ns;
  // The earliest among its inputs.
  uint64_t origin_ns;
  // Spent in work nested inside it, or already counted as wasted.
  uint64_t credited_ns;
  // The start of the inference whose operators are awaited, or 0.
  uint64_t inference_ticks;
  TraceKind kind;
  bool has_inputs;
  // False if it began in a pause.
  bool is_recorded;
};

struct Marks::Thread {
  struct Place {
    uint64_t pipeline_id;
    EventRing::Cursor cursor;
  };

  uint32_t depth;
  // Work that began past the limit on depth.
  uint32_t too_deep;
  std::array<Place, 4> places;
  std::array<Work, 8> open;
};

Marks::Thread& Marks::ThisThread() {
  thread_local Thread storage = {};
  Thread* thread = &storage;
  asm("" : "+r"(thread));  // Or the compiler looks the address up at every use.
  return *thread;
}

inline void Marks::Record(Thread& thread, Pipeline& pipeline, TraceKind kind,
                          uint8_t stage, uint8_t other, uint64_t ns,
                          int64_t frame, int64_t value) {
  if ((pipeline.mask_.load(std::memory_order_relaxed) >>
           static_cast<int>(kind) &
       1) == 0)
    return;
  Thread::Place& place = thread.places[pipeline.id_ % thread.places.size()];
  if (place.pipeline_id != pipeline.id_) place = {pipeline.id_, {}};
  pipeline.ring_.Write(place.cursor, kind, stage, other, ns, frame, value);
}

inline void Marks::AddSpan(Pipeline& pipeline, SharedSeries& series,
                           uint64_t from_ns, uint64_t to_ns) {
  if (from_ns > to_ns) return;  // Unknown, or not yet there.
  if (from_ns < pipeline.resumed_ns_.load(std::memory_order_relaxed))
    return Lose(pipeline, Loss::kInterrupted);
  series.Add(to_ns - from_ns);
}

Marks::Work* Marks::InnermostWork(Thread& thread, const Pipeline& pipeline) {
  for (uint32_t i = thread.depth; i-- > 0;) {
    if (thread.open[i].pipeline_id == pipeline.id_) return &thread.open[i];
  }
  return nullptr;
}

void Marks::Begin(Stage& stage, TraceKind kind, int64_t frame) {
  Thread& thread = ThisThread();
  Pipeline& pipeline = stage.pipeline;
  const uint64_t generation =
      pipeline_generation.load(std::memory_order_relaxed);
  // Work that an early return left open would otherwise fill the stack.
  for (uint32_t i = 0; i < thread.depth; ++i) {
    if (thread.open[i].stage != &stage) continue;
    Lose(pipeline, Loss::kUnbalanced);
    thread.depth = i;
    thread.too_deep = 0;
  }
  if (thread.depth == thread.open.size()) {
    if (thread.open[0].generation == generation) {
      ++thread.too_deep;
      return Lose(pipeline, Loss::kTooDeep);
    }
    thread.depth = 0;
  }
  const bool is_recorded = !pipeline.paused_.load(std::memory_order_relaxed);
  const uint64_t now = is_recorded ? pipeline.Now() : 0;
  thread.open[thread.depth++] = {&stage, pipeline.id_, generation, frame,
                                 now,    kNever,       0,          0,
                                 kind,   false,        is_recorded};
  if (is_recorded)
    Record(thread, pipeline, kind, stage.number, 0, now, frame, 0);
}

void Marks::End(Stage& stage) {
  Thread& thread = ThisThread();
  Pipeline& pipeline = stage.pipeline;
  uint32_t depth = thread.depth;
  while (depth > 0 && (thread.open[depth - 1].stage != &stage ||
                       thread.open[depth - 1].pipeline_id != pipeline.id_)) {
    --depth;
  }
  if (depth == 0 && thread.too_deep > 0) {
    --thread.too_deep;
    return;
  }
  if (depth == 0) return Lose(pipeline, Loss::kUnbalanced);
  // Work may end out of order; the rest stays open.
  if (depth < thread.depth) {
    Work* const open = thread.open.data();
    std::rotate(open + depth - 1, open + depth, open + thread.depth);
  }
  if (thread.open[--thread.depth].is_recorded &&
      !pipeline.paused_.load(std::memory_order_relaxed)) {
    Finish(thread, pipeline.Now());
  }
}

// For the work that has just left the stack.
inline void Marks::Finish(Thread& thread, uint64_t now) {
  const Work& work = thread.open[thread.depth];
  Stage& stage = *work.stage;
  Pipeline& pipeline = stage.pipeline;
  now = std::max(now, work.start_ns);
  const uint64_t ns = now - work.start_ns;
  Record(thread, pipeline,
         static_cast<TraceKind>(static_cast<int>(work.kind) + 1), stage.number,
         0, now, work.frame, static_cast<int64_t>(ns));
  if (work.kind != TraceKind::Begin) {
    (work.kind == TraceKind::OpenBegin ? stage.open_ns : stage.close_ns) = ns;
    return;
  }
  if (work.inference_ticks != 0) Lose(pipeline, Loss::kOperators);
  AddSpan(pipeline, work.has_inputs ? stage.run : stage.source_run,
          work.start_ns, now);
  if (work.has_inputs) {
    AddSpan(pipeline, stage.input, work.origin_ns, work.start_ns);
    AddSpan(pipeline, stage.output, work.origin_ns, now);
  }
  Raise(stage.inverted_first_ns, ~work.start_ns);
  stage.last_ns.store(now, std::memory_order_relaxed);
  pipeline.frames_.Note(work.frame, work.start_ns,
                        platform::Elapsed(work.credited_ns, ns));
  if (Work* outer = InnermostWork(thread, pipeline)) outer->credited_ns += ns;
}

void Marks::Emit(Stream& stream, int64_t frame) {
  Pipeline& pipeline = stream.pipeline;
  if (pipeline.paused_) return;
  Thread& thread = ThisThread();
  const Work* work = InnermostWork(thread, pipeline);
  const uint64_t now = pipeline.Now();
  const uint64_t origin = work == nullptr      ? now
                          : !work->is_recorded ? kNever
                          : work->has_inputs   ? work->origin_ns
                                               : work->start_ns;
  Count(stream.emitted);
  if (!stream.is_back_edge) {
    stream.packets.Add(frame, {now, origin});
    if (origin != kNever) pipeline.frames_.Note(frame, origin, 0);
  }
  Record(thread, pipeline, TraceKind::Emit,
         work != nullptr ? work->stage->number : 0, stream.number, now, frame,
         work != nullptr ? work->frame : frame);
}

void Marks::Consume(Stream& stream, int64_t frame) {
  Pipeline& pipeline = stream.pipeline;
  if (pipeline.paused_) return;
  Thread& thread = ThisThread();
  Work* work = InnermostWork(thread, pipeline);
  if (work != nullptr && !work->is_recorded) return;
  const uint64_t now = pipeline.Now();
  Count(stream.consumed);
  Record(thread, pipeline, TraceKind::Consume,
         work != nullptr ? work->stage->number : 0, stream.number, now, frame,
         work != nullptr ? work->frame : frame);
  // A stream on which nothing was ever emitted comes from outside the pipeline.
  if (stream.is_back_edge || stream.packets.empty()) return;
  if (work != nullptr) work->has_inputs = true;
  const std::optional<Packet> packet = stream.packets.Find(frame);
  if (!packet) return Lose(pipeline, Loss::kUnknownPacket);
  AddSpan(pipeline, stream.latency, packet->emitted_ns,
          work != nullptr ? work->start_ns : now);
  if (work != nullptr)
    work->origin_ns = std::min(work->origin_ns, packet->origin_ns);
}

void Marks::Queue(Stream& stream, int64_t frame, uint32_t depth) {
  Pipeline& pipeline = stream.pipeline;
  if (pipeline.paused_) return;
  Raise(stream.max_depth, depth);
  Record(ThisThread(), pipeline, TraceKind::Queue, 0, stream.number,
         pipeline.Now(), frame, depth);
}

void Marks::Throttle(Stage& stage, bool throttled) {
  Pipeline& pipeline = stage.pipeline;
  const uint64_t now = pipeline.Now();
  uint64_t since = kNever;
  if (throttled) {
    if (pipeline.paused_ ||
        !stage.throttled_since.compare_exchange_strong(since, now))
      return;
    Count(stage.throttles);
  } else {
    since = stage.throttled_since.exchange(kNever);
    if (pipeline.paused_ || since == kNever) return;
    Count(stage.throttled_ns,
          platform::Elapsed(std::max<uint64_t>(since, pipeline.resumed_ns_),
                            now));
  }
  Record(ThisThread(), pipeline, TraceKind::Throttle, stage.number, 0, now, 0,
         throttled ? 1 : 0);
}

void Marks::Drop(Stage& stage, int64_t frame, std::string_view reason) {
  Pipeline& pipeline = stage.pipeline;
  if (pipeline.paused_) return;
  Thread& thread = ThisThread();
  const uint64_t now = pipeline.Now();
  FrameTable::Frame* known = pipeline.frames_.Find(frame);
  uint64_t wasted_ns =
      known != nullptr ? Take(known->work_ns, /*reset=*/true) : 0;
  if (Work* work = InnermostWork(thread, pipeline);
      work != nullptr && work->is_recorded && work->frame == frame) {
    const uint64_t so_far =
        platform::Elapsed(work->start_ns + work->credited_ns, now);
    work->credited_ns += so_far;
    wasted_ns += so_far;
  }
  const uint8_t label = pipeline.labels_.Intern(reason);
  Count(stage.drops[label - 1].wasted_ns, wasted_ns);
  Count(stage.drops[label - 1].count);
  Record(thread, pipeline, TraceKind::Drop, stage.number, label, now, frame,
         static_cast<int64_t>(wasted_ns));
}

void Marks::Deliver(Pipeline& pipeline, int64_t frame) {
  if (pipeline.paused_) return;
  Thread& thread = ThisThread();
  const uint64_t now = pipeline.Now();
  FrameTable::Frame* known = pipeline.frames_.Find(frame);
  uint64_t first_ns = known != nullptr ? known->first_ns.load() : kNever;
  for (uint32_t i = 0; i < thread.depth; ++i) {
    const Work& work = thread.open[i];
    // A source's own work is not in the table until it ends.
    if (work.pipeline_id == pipeline.id_ && work.frame == frame &&
        work.is_recorded) {
      first_ns =
          std::min(first_ns, work.has_inputs ? work.origin_ns : work.start_ns);
    }
  }
  if (first_ns == kNever) Lose(pipeline, Loss::kUnknownPacket);
  AddSpan(pipeline, pipeline.end_to_end_, first_ns, now);
  Record(thread, pipeline, TraceKind::Deliver, 0, 0, now, frame,
         first_ns <= now ? static_cast<int64_t>(now - first_ns) : -1);
}

void Marks::Calibrate(Pipeline& pipeline, std::string_view lane,
                      uint64_t lane_now_ns) {
  pipeline.lane_offsets_[pipeline.labels_.Intern(lane) - 1] =
      pipeline.Now() - lane_now_ns;
}

void Marks::Task(Stage& stage, std::string_view lane, int64_t frame,
                 uint64_t begin_ns, uint64_t end_ns) {
  Pipeline& pipeline = stage.pipeline;
  if (pipeline.paused_) return;
  if (end_ns < begin_ns) return Lose(pipeline, Loss::kUnbalanced);
  const uint8_t label = pipeline.labels_.Intern(lane);
  const uint64_t offset = pipeline.lane_offsets_[label - 1];
  stage.tasks.Add(end_ns - begin_ns);
  Thread& thread = ThisThread();
  Record(thread, pipeline, TraceKind::TaskBegin, stage.number, label,
         begin_ns + offset, frame, 0);
  Record(thread, pipeline, TraceKind::TaskEnd, stage.number, label,
         end_ns + offset, frame, static_cast<int64_t>(end_ns - begin_ns));
}

Marks::Work* Marks::NestingWork(Thread& thread) {
  if (thread.depth == 0) return nullptr;
  Work& work = thread.open[thread.depth - 1];
  // Inferences are timed on the process's clock, not on an injected one.
  return work.generation ==
                     pipeline_generation.load(std::memory_order_relaxed) &&
                 work.is_recorded && !work.stage->pipeline.paused_ &&
                 work.stage->pipeline.options_.clock == nullptr
             ? &work
             : nullptr;
}

void Marks::ObserveInferences() {
  static constexpr InferenceObserver kObserver = {&Inference, &NestOperators};
  inference_observer = &kObserver;
}

bool Marks::Inference(uint64_t plan_key, uint64_t start_ticks,
                      uint64_t end_ticks, bool suspended) {
  Thread& thread = ThisThread();
  Work* work = NestingWork(thread);
  if (work == nullptr) return false;
  Pipeline& pipeline = work->stage->pipeline;
  const uint64_t start_ns = pipeline.epoch_.ToUnixNs(start_ticks);
  const uint64_t ns =
      platform::Elapsed(start_ns, pipeline.epoch_.ToUnixNs(end_ticks));
  if (suspended) {
    pipeline.resumed_ns_ = start_ns + ns;
  } else if (work->kind == TraceKind::Begin) {
    Count(work->stage->inferences);
    Count(work->stage->inference_ns, ns);
  }
  if (work->inference_ticks != 0) Lose(pipeline, Loss::kOperators);
  work->inference_ticks = start_ticks;
  Record(thread, pipeline, TraceKind::Inference, work->stage->number, 0,
         start_ns, static_cast<int64_t>(plan_key), static_cast<int64_t>(ns));
  return true;
}

void Marks::NestOperators(const Flight& flight) {
  Thread& thread = ThisThread();
  Work* work = NestingWork(thread);
  if (work == nullptr || work->inference_ticks != flight.start_ticks()) return;
  work->inference_ticks = 0;
  Pipeline& pipeline = work->stage->pipeline;
  if ((pipeline.mask_ >> static_cast<int>(TraceKind::Operator) & 1) == 0)
    return;
  const uint64_t start_ns = pipeline.epoch_.ToUnixNs(flight.start_ticks());
  flight.ForEachSpan([&](const report::Span& span) {
    Record(thread, pipeline, TraceKind::Operator, work->stage->number, 0,
           start_ns + span.start_ns(),
           static_cast<int64_t>(uint64_t{span.step()} << 32 | span.kernel()),
           static_cast<int64_t>(span.ns()));
  });
}

}  // namespace opscope::profiling
