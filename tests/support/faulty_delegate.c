// An external delegate for one float ADD at a time, which makes the mistake
// that its option `fault` names. It is C99, like the vendor kit's users.

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "opscope/delegates/vendor_kit.h"
#include "tensorflow/lite/core/c/common.h"

static char fault[64];
static const int kFirstNode = 0;

static int Is(const char* name) { return strcmp(fault, name) == 0; }

static uint64_t NowNs(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void Add(TfLiteContext* context, const TfLiteNode* node) {
  const float* left = context->tensors[node->inputs->data[0]].data.f;
  const float* right =
      context->tensors[node->inputs->data[node->inputs->size - 1]].data.f;
  const TfLiteTensor* sum = &context->tensors[node->outputs->data[0]];
  const float error = Is("wrong_sum")                  ? 1
                      : Is("shy") && context->profiler ? 1e-3F
                                                       : 0;
  for (size_t i = 0; i < sum->bytes / sizeof(float); ++i) {
    sum->data.f[i] = left[i] + right[i] + error;
  }
  // One stall must not hide times that are a tenth of the true ones.
  static int runs = 0;
  const int stalls = Is("tenth") && context->profiler && ++runs == 5;
  const struct timespec pause = {0, stalls ? 30000000 : 1000000};
  nanosleep(&pause, NULL);
}

static void ReportPlainly(void* profiler, uint64_t us) {
  typedef uint32_t (*Begin)(void*, const char*, int, int64_t, int64_t);
  typedef void (*End)(void*, uint32_t);
  const OpscopeVendorVtable* calls = OpscopeVendorCalls(profiler);
  if (Is("never_ends")) ((Begin)calls->other[2])(profiler, "add", 4, 0, 0);
  if (Is("never_begins")) ((End)calls->other[4])(profiler, 0);
  if (Is("nanoseconds")) calls->add_event(profiler, "add", 4, us * 1000, 0, 0);
  if (Is("milliseconds")) calls->add_event(profiler, "add", 4, us / 1000, 0, 0);
  if (Is("profiled_type")) calls->add_event(profiler, "add", 8, us, 0, 0);
  if (Is("plain_index")) calls->add_event(profiler, "add", 4, us, 9999, 0);
}

static TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* node) {
  if (Is("invoke_fails")) return kTfLiteError;
  if (Is("aborts") && context->profiler) abort();
  if (Is("is_killed")) raise(SIGKILL);
  if (Is("exits")) _Exit(0);
  OpscopeVendorWork work = {"add",  kOpscopeWorkCompute, "npu", &kFirstNode, 1,
                            NowNs()};
  Add(context, node);
  work.end = NowNs();
  work.ticks_per_second = Is("cycles") ? 0 : 1000000000;
  if (Is("tenth")) work.ticks_per_second *= 10;
  const int stranger = Is("foreign_node") ? 2 : 9999;
  if (Is("foreign_node") || Is("missing_node")) work.nodes = &stranger;
  if (Is("") || Is("cycles") || Is("twice") || Is("unbracketed") ||
      Is("tenth") || Is("nameless") || work.nodes == &stranger) {
    OpscopeVendorReportWork(context->profiler, &work);
  }
  if (Is("twice")) {
    work.name = "whole partition";
    OpscopeVendorReportWork(context->profiler, &work);
  }
  if (context->profiler)
    ReportPlainly(context->profiler, (work.end - work.begin) / 1000);
  return kTfLiteOk;
}

static TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate) {
  if (Is("prepare_fails")) {
    context->ReportError(context, "the driver is version %d", 7);
    return kTfLiteError;
  }
  TfLiteRegistration registration = {0};
  registration.invoke = Invoke;
  registration.custom_name = Is("nameless") ? NULL : "FaultyNpu";
  int nodes[2] = {Is("claims_nothing") ? 0 : 1, kFirstNode};
  return context->ReplaceNodeSubsetsWithDelegateKernels(
      context, registration, (TfLiteIntArray*)nodes, delegate);
}

TfLiteDelegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, size_t count,
    void (*report_error)(const char*)) {
  if (count > 0 && strcmp(keys[0], "fault") != 0) {
    report_error("the only option is fault");
    return NULL;
  }
  strncpy(fault, count > 0 ? values[0] : "", sizeof(fault) - 1);
  TfLiteDelegate* delegate = calloc(1, sizeof(TfLiteDelegate));
  delegate->Prepare = Prepare;
  if (Is("silent") || Is("unbracketed"))
    delegate->flags = kTfLiteDelegateFlagsPerOperatorProfiling;
  return delegate;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  free(delegate);
}
