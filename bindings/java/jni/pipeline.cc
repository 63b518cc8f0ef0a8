#include "opscope/cc/pipeline.h"

#include "bridge.h"
#include "opscope/c/client.h"

namespace opscope::jni {

OPSCOPE_JNI(jlong, Pipeline, create, jbyteArray name, jlong client,
            jdoubleArray capacity, jbyteArray folder, jintArray rotation) {
  PipelineOptions options;
  if (SetIfGiven(env, OpscopePipelineOptionsSetEventCapacity, options.get(),
                 capacity) ||
      (folder != nullptr && OpscopePipelineOptionsSetTraceFolder(
                                options.get(), Text(env, folder).get())))
    return 0;
  if (rotation != nullptr) {
    jint numbers[3] = {};
    env->GetIntArrayRegion(rotation, 0, 3, numbers);
    if (options.SetRotation(numbers[0], numbers[1], numbers[2])) return 0;
  }
  if (client != 0 && OpscopePipelineOptionsSetClient(
                         options.get(), From<OpscopeClient>(client)))
    return 0;
  return ToHandle(OpscopePipelineCreate(Text(env, name).get(), options.get()));
}

OPSCOPE_JNI(void, Pipeline, delete, jlong pipeline) {
  OpscopePipelineDelete(From<OpscopePipeline>(pipeline));
}

OPSCOPE_JNI(jlong, Pipeline, createStage, jlong pipeline, jbyteArray name) {
  return ToHandle(OpscopePipelineAddStage(From<OpscopePipeline>(pipeline),
                                          Text(env, name).get()));
}

OPSCOPE_JNI(jlong, Pipeline, createStream, jlong pipeline, jbyteArray name,
            jboolean is_back_edge) {
  return ToHandle(
      (is_back_edge ? OpscopePipelineAddBackEdge : OpscopePipelineAddStream)(
          From<OpscopePipeline>(pipeline), Text(env, name).get()));
}

OPSCOPE_JNI(jint, Pipeline, linkMonitor, jlong pipeline, jlong monitor) {
  return OpscopePipelineAddMonitor(From<OpscopePipeline>(pipeline),
                                   From<OpscopeMonitor>(monitor));
}

OPSCOPE_JNI(jint, Pipeline, write, jlong pipeline, jbyteArray path,
            jboolean reset) {
  return (reset ? OpscopePipelineWriteReportAndReset
                : OpscopePipelineWriteReport)(From<OpscopePipeline>(pipeline),
                                              Text(env, path).get());
}

OPSCOPE_JNI(void, Pipeline, markBegin, jlong stage, jlong frame) {
  OpscopeStageBegin(From<OpscopeStage>(stage), frame);
}

OPSCOPE_JNI(void, Pipeline, markEnd, jlong stage) {
  OpscopeStageEnd(From<OpscopeStage>(stage));
}

OPSCOPE_JNI(void, Pipeline, markDrop, jlong stage, jlong frame,
            jbyteArray reason) {
  OpscopeStageDrop(From<OpscopeStage>(stage), frame, Text(env, reason).get());
}

OPSCOPE_JNI(void, Pipeline, markPacket, jlong stream, jlong frame,
            jboolean emits) {
  (emits ? OpscopeStreamEmit : OpscopeStreamConsume)(
      From<OpscopeStream>(stream), frame);
}

OPSCOPE_JNI(void, Pipeline, markDelivery, jlong pipeline, jlong frame) {
  OpscopePipelineDeliver(From<OpscopePipeline>(pipeline), frame);
}

OPSCOPE_JNI(jint, Pipeline, clear, jlong pipeline) {
  return OpscopePipelineReset(From<OpscopePipeline>(pipeline));
}

OPSCOPE_JNI(jint, Pipeline, flush, jlong pipeline) {
  return OpscopePipelineFlushTraceFiles(From<OpscopePipeline>(pipeline));
}

OPSCOPE_JNI(jlong, Pipeline, readClock, jlong pipeline) {
  return static_cast<jlong>(
      OpscopePipelineNow(From<OpscopePipeline>(pipeline)));
}

OPSCOPE_JNI(void, Pipeline, calibrate, jlong pipeline, jbyteArray lane,
            jlong now) {
  OpscopePipelineCalibrateLane(From<OpscopePipeline>(pipeline),
                               Text(env, lane).get(), now);
}

OPSCOPE_JNI(void, Pipeline, setPaused, jlong pipeline, jboolean paused) {
  (paused ? OpscopePipelinePause
          : OpscopePipelineResume)(From<OpscopePipeline>(pipeline));
}

OPSCOPE_JNI(void, Pipeline, setEventMask, jlong pipeline, jint mask) {
  OpscopePipelineSetEventMask(From<OpscopePipeline>(pipeline), mask);
}

OPSCOPE_JNI(jlong, Pipeline, markTokenBegin, jlong stage, jlong frame) {
  return static_cast<jlong>(
      OpscopeStageBeginToken(From<OpscopeStage>(stage), frame));
}

OPSCOPE_JNI(void, Pipeline, markTokenEnd, jlong stage, jlong token) {
  OpscopeStageEndToken(From<OpscopeStage>(stage), token);
}

OPSCOPE_JNI(void, Pipeline, markEntry, jlong stage, jlong token,
            jboolean enters) {
  (enters ? OpscopeStageEnterToken : OpscopeStageLeaveToken)(
      From<OpscopeStage>(stage), token);
}

OPSCOPE_JNI(void, Pipeline, markPhase, jlong stage, jboolean opens) {
  (opens ? OpscopeStageBeginOpen
         : OpscopeStageBeginClose)(From<OpscopeStage>(stage));
}

OPSCOPE_JNI(void, Pipeline, markThrottle, jlong stage, jboolean throttled) {
  OpscopeStageSetThrottled(From<OpscopeStage>(stage), throttled);
}

OPSCOPE_JNI(void, Pipeline, markTask, jlong stage, jbyteArray lane, jlong frame,
            jlong begin, jlong end) {
  OpscopeStageAddTask(From<OpscopeStage>(stage), Text(env, lane).get(), frame,
                      begin, end);
}

OPSCOPE_JNI(void, Pipeline, markQueue, jlong stream, jlong frame, jint depth) {
  OpscopeStreamQueue(From<OpscopeStream>(stream), frame, depth);
}

}  // namespace opscope::jni
