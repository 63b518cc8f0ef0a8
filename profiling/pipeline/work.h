// What a thread marks in a pipeline. Nothing here blocks, allocates or throws.

#ifndef OPSCOPE_PROFILING_PIPELINE_WORK_H_
#define OPSCOPE_PROFILING_PIPELINE_WORK_H_

#include <cstdint>
#include <string_view>

#include "opscope/profiling/inference_observer.h"
#include "opscope/profiling/pipeline/pipeline.h"

namespace opscope::profiling {

class Marks {
 public:
  // Work nests, on one thread. `kind` is OpenBegin or CloseBegin.
  static void Begin(Stage& stage, int64_t frame);
  static void BeginPhase(Stage& stage, report::TraceKind kind);
  static void End(Stage& stage);

  // Work that belongs to no thread, except between Enter and Leave.
  static uint64_t BeginToken(Stage& stage, int64_t frame);
  static void EnterToken(Stage& stage, uint64_t token);
  static void LeaveToken(Stage& stage, uint64_t token);
  static void EndToken(Stage& stage, uint64_t token);

  // These belong to the thread's innermost work in the pipeline, if it has any.
  static void Emit(Stream& stream, int64_t frame);
  static void Consume(Stream& stream, int64_t frame);

  static void Queue(Stream& stream, int64_t frame, uint32_t depth);
  static void Throttle(Stage& stage, bool throttled);
  static void Drop(Stage& stage, int64_t frame, std::string_view reason);
  static void Deliver(Pipeline& pipeline, int64_t frame);
  static void Calibrate(Pipeline& pipeline, std::string_view lane,
                        uint64_t lane_now_ns);
  static void Task(Stage& stage, std::string_view lane, int64_t frame,
                   uint64_t begin_ns, uint64_t end_ns);

  // From now on, an inference that ends inside work on its thread nests there.
  static void ObserveInferences();

 private:
  using Loss = Pipeline::Loss;
  using Work = OpenWork;
  struct Thread;

  static bool Inference(uint64_t plan_key, uint64_t start_ticks,
                        uint64_t end_ticks, bool suspended);
  static void NestOperators(const Flight& flight);
  static Thread& ThisThread();
  // Among the first `depth` on its stack.
  static Work* InnermostWork(Thread& thread, uint32_t depth,
                             const Pipeline& pipeline);
  static Work* NestingWork(Thread& thread);
  static bool HasRoom(Thread& thread, Pipeline& pipeline);
  // Returns whether the next end could be that of what was open.
  static bool AbandonOpenWork(Thread& thread, Stage& stage);
  static void Start(Stage& stage, report::TraceKind kind, int64_t frame,
                    Work& work);
  static void Push(Stage& stage, report::TraceKind kind, int64_t frame);
  // Returns how long it took.
  static uint64_t Finish(Thread& thread, Stage& stage, const Work& work);
  // For what has no run time: opening, closing, and work that is in doubt.
  static void FinishUncounted(Thread& thread, const Work& work);
  static void AddWork(Pipeline& pipeline, FrameTable::Ref entry, int64_t frame,
                      uint64_t ns, bool closes);
  static Stage::Drops& DropsOf(Pipeline& pipeline, FrameTable::Dropper dropper);
  static void Record(Thread& thread, Pipeline& pipeline, report::TraceKind kind,
                     uint8_t stage, uint8_t other, uint8_t life, uint64_t ns,
                     int64_t frame, int64_t value);
  static void AddSpan(Pipeline& pipeline, SharedSeries& series,
                      uint64_t from_ns, uint64_t to_ns);
  static void Lose(Pipeline& pipeline, FrameTable::Doubt doubt) {
    Lose(pipeline, doubt == FrameTable::Doubt::kAmbiguous
                       ? Loss::kAmbiguous
                       : Loss::kTooManyFrames);
  }
  static void Lose(Pipeline& pipeline, Loss loss) {
    Count(pipeline.losses_[static_cast<size_t>(loss)]);
  }
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_PIPELINE_WORK_H_
