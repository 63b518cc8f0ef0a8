// The pipeline tracer: follows frames through the stages of an app.
//
//   OpscopeStageBegin(detect, frame);
//   OpscopeStreamConsume(images, frame);
//   /* A monitored inference here nests under the stage. */
//   OpscopeStreamEmit(faces, frame);
//   OpscopeStageEnd(detect);
//
// The rules of <opscope/c/opscope.h> hold. Marks may come from any thread; they
// take no lock, allocate nothing, and do no I/O. A frame is a number of the
// app's choice, such as a timestamp or a buffer's index. The number starts a
// new frame once the old one was delivered or dropped, its open work has ended,
// and the stage or stream that first marked it does so again.

#ifndef OPSCOPE_C_PIPELINE_H_
#define OPSCOPE_C_PIPELINE_H_

#include "opscope/c/opscope.h"

#ifdef __cplusplus
extern "C" {
#endif

// Options ---------------------------------------------------------------------

typedef struct OpscopePipelineOptions OpscopePipelineOptions;

OPSCOPE_EXPORT OpscopePipelineOptions* OpscopePipelineOptionsCreate(void);
OPSCOPE_EXPORT void OpscopePipelineOptionsDelete(
    OpscopePipelineOptions* options);

// How many of the latest events to keep, at 34 bytes each: from 0, for only
// statistics, to 500,000. As many operators are kept besides, up to 20,000.
// Default: 20,000.
OPSCOPE_EXPORT OpscopeStatus OpscopePipelineOptionsSetEventCapacity(
    OpscopePipelineOptions* options, int32_t events);

// Nanoseconds from the app's own clock, called on any thread that marks or
// takes a report.
// Inferences then do not nest. Null, the default, is the cycle counter.
OPSCOPE_EXPORT OpscopeStatus OpscopePipelineOptionsSetClock(
    OpscopePipelineOptions* options, uint64_t (*now)(void* data), void* data);

// Also writes events to rotating report files in `folder`, which is created. If
// it is null, a new one is made under $TMPDIR. Default: no files.
OPSCOPE_EXPORT OpscopeStatus OpscopePipelineOptionsSetTraceFolder(
    OpscopePipelineOptions* options, const char* folder);

// A thread of the pipeline's own writes every `interval_ms`; with -1 there is
// no thread. Up to 10 writes go to each of up to 1,000 files. Default: 500,
// 10, 2.
OPSCOPE_EXPORT OpscopeStatus OpscopePipelineOptionsSetRotation(
    OpscopePipelineOptions* options, int32_t interval_ms,
    int32_t writes_per_file, int32_t files);

// Pipelines -------------------------------------------------------------------

typedef struct OpscopePipeline OpscopePipeline;
// The pipeline owns these.
typedef struct OpscopeStage OpscopeStage;
typedef struct OpscopeStream OpscopeStream;

// Names have 1 to 1,024 bytes. `options` may be null. Fails if a trace folder
// was asked for and cannot be written.
OPSCOPE_EXPORT OpscopePipeline* OpscopePipelineCreate(
    const char* name, const OpscopePipelineOptions* options);

// No thread may be marking it. Trace files get a last write.
OPSCOPE_EXPORT void OpscopePipelineDelete(OpscopePipeline* pipeline);

// Up to 255 of each; a known name gives the same handle. A back edge carries
// feedback, such as a limiter's, and stays out of all latencies.
OPSCOPE_EXPORT OpscopeStage* OpscopePipelineAddStage(OpscopePipeline* pipeline,
                                                     const char* name);
OPSCOPE_EXPORT OpscopeStream* OpscopePipelineAddStream(
    OpscopePipeline* pipeline, const char* name);
OPSCOPE_EXPORT OpscopeStream* OpscopePipelineAddBackEdge(
    OpscopePipeline* pipeline, const char* name);

// Puts the monitor into the pipeline's reports and resets, which names the
// operators in its traces. The two may be deleted in any order.
OPSCOPE_EXPORT OpscopeStatus
OpscopePipelineAddMonitor(OpscopePipeline* pipeline, OpscopeMonitor* monitor);

// Marks are ignored in a pause, and what spans it stays out of the statistics.
OPSCOPE_EXPORT void OpscopePipelinePause(OpscopePipeline* pipeline);
OPSCOPE_EXPORT void OpscopePipelineResume(OpscopePipeline* pipeline);

// Forgets its own statistics and events, but for the times of open and close.
OPSCOPE_EXPORT OpscopeStatus OpscopePipelineReset(OpscopePipeline* pipeline);

typedef enum OpscopeEventType {
  kOpscopeEventWork = 1,
  kOpscopeEventOpenClose = 2,
  kOpscopeEventPacket = 4,
  kOpscopeEventQueue = 8,
  kOpscopeEventThrottle = 16,
  // Drops and deliveries.
  kOpscopeEventOutcome = 32,
  kOpscopeEventTask = 64,
  kOpscopeEventInference = 128,
  // Only together with inferences.
  kOpscopeEventOperator = 256,
  kOpscopeEventAll = 511
} OpscopeEventType;

// The types of event to keep from now on. Statistics use all of them anyway.
OPSCOPE_EXPORT void OpscopePipelineSetEventMask(OpscopePipeline* pipeline,
                                                uint32_t types);

// As a monitor's reports: the statistics and kept events since the last reset.
OPSCOPE_EXPORT OpscopeStatus
OpscopePipelineWriteReport(OpscopePipeline* pipeline, const char* path);
OPSCOPE_EXPORT OpscopeStatus
OpscopePipelineWriteReportAndReset(OpscopePipeline* pipeline, const char* path);
OPSCOPE_EXPORT OpscopeBuffer* OpscopePipelineCreateReport(
    OpscopePipeline* pipeline);
OPSCOPE_EXPORT OpscopeBuffer* OpscopePipelineCreateReportAndReset(
    OpscopePipeline* pipeline);

// Null without trace files. Valid until the pipeline is deleted.
OPSCOPE_EXPORT const char* OpscopePipelineGetTraceFolder(
    const OpscopePipeline* pipeline);

// Writes now, on this thread. kOpscopeIoError also tells that the pipeline's
// own thread is failing; kOpscopeFailedPrecondition, that there are no trace
// files.
OPSCOPE_EXPORT OpscopeStatus
OpscopePipelineFlushTraceFiles(OpscopePipeline* pipeline);

// Marks -----------------------------------------------------------------------

// Work begins and ends on one thread, and nests up to 8 deep. Beginning a stage
// that is open on this thread abandons its earlier work, and neither is timed.
OPSCOPE_EXPORT void OpscopeStageBegin(OpscopeStage* stage, int64_t frame);
OPSCOPE_EXPORT void OpscopeStageBeginOpen(OpscopeStage* stage);
OPSCOPE_EXPORT void OpscopeStageBeginClose(OpscopeStage* stage);
OPSCOPE_EXPORT void OpscopeStageEnd(OpscopeStage* stage);

// Work that any thread may end, as a coroutine's or a callback's. A pipeline
// holds 256 tokens; past that, one that is open gives way, and its end is a
// loss. Pass a token only with the stage that gave it, and from one thread at a
// time.
OPSCOPE_EXPORT uint64_t OpscopeStageBeginToken(OpscopeStage* stage,
                                               int64_t frame);
OPSCOPE_EXPORT void OpscopeStageEndToken(OpscopeStage* stage, uint64_t token);
// Between these it is this thread's innermost work, for packets, inferences and
// nested work. Leave before the coroutine suspends; ending it here leaves too.
OPSCOPE_EXPORT void OpscopeStageEnterToken(OpscopeStage* stage, uint64_t token);
OPSCOPE_EXPORT void OpscopeStageLeaveToken(OpscopeStage* stage, uint64_t token);

// An output and an input of this thread's innermost work. Emit before handing
// the packet over; outside any work, that is where the frame comes from. Work
// may consume a packet of another frame, which adds nothing to its own latency.
OPSCOPE_EXPORT void OpscopeStreamEmit(OpscopeStream* stream, int64_t frame);
OPSCOPE_EXPORT void OpscopeStreamConsume(OpscopeStream* stream, int64_t frame);

// The frame has joined or left the stream's queue, which now holds `depth`.
OPSCOPE_EXPORT void OpscopeStreamQueue(OpscopeStream* stream, int64_t frame,
                                       uint32_t depth);

OPSCOPE_EXPORT void OpscopeStageSetThrottled(OpscopeStage* stage,
                                             int throttled);

// A frame's two ends. All work on a dropped frame counts as wasted, unless it
// is delivered all the same: then the drop was one branch's skip. A pipeline
// tells 31 reasons and lanes apart, by their first 63 bytes.
OPSCOPE_EXPORT void OpscopeStageDrop(OpscopeStage* stage, int64_t frame,
                                     const char* reason);
OPSCOPE_EXPORT void OpscopePipelineDeliver(OpscopePipeline* pipeline,
                                           int64_t frame);

// Work that an accelerator has finished, with times from OpscopePipelineNow, or
// from the lane's own clock once that is calibrated.
OPSCOPE_EXPORT void OpscopeStageAddTask(OpscopeStage* stage, const char* lane,
                                        int64_t frame, uint64_t begin_ns,
                                        uint64_t end_ns);
OPSCOPE_EXPORT uint64_t OpscopePipelineNow(const OpscopePipeline* pipeline);
OPSCOPE_EXPORT void OpscopePipelineCalibrateLane(OpscopePipeline* pipeline,
                                                 const char* lane,
                                                 uint64_t lane_now_ns);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPSCOPE_C_PIPELINE_H_
