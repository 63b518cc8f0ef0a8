// Built twice: against Google's headers of 2.12.0 and of 2.16.1.

#include "opscope/runtime/layouts.h"

#include <gtest/gtest.h>

#include "opscope/c/opscope.h"
#include "opscope/runtime/names.h"
#include "opscope/telemetry/telemetry_status.h"
#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/core/c/common.h"

namespace opscope::runtime {
namespace {

#define EXPECT_SAME_FIELD(ours, our_field, theirs, their_field)        \
  EXPECT_EQ(offsetof(ours, our_field), offsetof(theirs, their_field)); \
  EXPECT_EQ(sizeof(decltype(ours::our_field)),                         \
            sizeof(decltype(theirs::their_field)))

// NOLINTBEGIN(bugprone-sizeof-expression)

TEST(Layouts, Tensor) {
  EXPECT_EQ(sizeof(Tensor), sizeof(TfLiteTensor));
  EXPECT_SAME_FIELD(Tensor, type, TfLiteTensor, type);
  EXPECT_SAME_FIELD(Tensor, data, TfLiteTensor, data);
  EXPECT_SAME_FIELD(Tensor, dims, TfLiteTensor, dims);
  EXPECT_SAME_FIELD(Tensor, allocation_type, TfLiteTensor, allocation_type);
  EXPECT_SAME_FIELD(Tensor, bytes, TfLiteTensor, bytes);
  EXPECT_SAME_FIELD(Tensor, name, TfLiteTensor, name);
  EXPECT_SAME_FIELD(Tensor, is_variable, TfLiteTensor, is_variable);
  EXPECT_EQ(sizeof(IntArray), offsetof(TfLiteIntArray, data));
}

TEST(Layouts, NodeAndRegistration) {
  EXPECT_SAME_FIELD(Node, inputs, TfLiteNode, inputs);
  EXPECT_SAME_FIELD(Node, outputs, TfLiteNode, outputs);
  EXPECT_SAME_FIELD(Node, temporaries, TfLiteNode, temporaries);
  EXPECT_SAME_FIELD(Node, user_data, TfLiteNode, user_data);
  EXPECT_SAME_FIELD(Node, builtin_data, TfLiteNode, builtin_data);
  EXPECT_SAME_FIELD(Node, delegate, TfLiteNode, delegate);
  EXPECT_SAME_FIELD(Registration, prepare, TfLiteRegistration, prepare);
  EXPECT_SAME_FIELD(Registration, invoke, TfLiteRegistration, invoke);
  EXPECT_SAME_FIELD(Registration, builtin_code, TfLiteRegistration,
                    builtin_code);
  EXPECT_SAME_FIELD(Registration, custom_name, TfLiteRegistration, custom_name);
  EXPECT_SAME_FIELD(Registration, registration_external, TfLiteRegistration,
                    registration_external);
}

TEST(Layouts, Delegate) {
  EXPECT_EQ(sizeof(Delegate), sizeof(TfLiteDelegate));
  EXPECT_SAME_FIELD(Delegate, prepare, TfLiteDelegate, Prepare);
  EXPECT_SAME_FIELD(Delegate, flags, TfLiteDelegate, flags);
  EXPECT_SAME_FIELD(Delegate, opaque_delegate_builder, TfLiteDelegate,
                    opaque_delegate_builder);
  EXPECT_EQ(sizeof(DelegateParams), sizeof(TfLiteDelegateParams));
  EXPECT_SAME_FIELD(DelegateParams, nodes_to_replace, TfLiteDelegateParams,
                    nodes_to_replace);
  EXPECT_SAME_FIELD(DelegateParams, output_tensors, TfLiteDelegateParams,
                    output_tensors);
  EXPECT_SAME_FIELD(OpaqueDelegateParams, nodes_to_replace,
                    TfLiteOpaqueDelegateParams, nodes_to_replace);
  EXPECT_SAME_FIELD(OpaqueDelegateParams, output_tensors,
                    TfLiteOpaqueDelegateParams, output_tensors);
}

TEST(Layouts, Context) {
  EXPECT_SAME_FIELD(Context, tensors_size, TfLiteContext, tensors_size);
  EXPECT_SAME_FIELD(Context, get_execution_plan, TfLiteContext,
                    GetExecutionPlan);
  EXPECT_SAME_FIELD(Context, tensors, TfLiteContext, tensors);
  EXPECT_SAME_FIELD(Context, report_error, TfLiteContext, ReportError);
  EXPECT_SAME_FIELD(Context, get_node_and_registration, TfLiteContext,
                    GetNodeAndRegistration);
  EXPECT_SAME_FIELD(Context, replace_node_subsets, TfLiteContext,
                    ReplaceNodeSubsetsWithDelegateKernels);
  EXPECT_SAME_FIELD(Context, profiler, TfLiteContext, profiler);
  EXPECT_SAME_FIELD(Context, allocate_buffer_for_eval, TfLiteContext,
                    AllocateBufferForEval);
  EXPECT_SAME_FIELD(Context, request_scratch_buffer, TfLiteContext,
                    RequestScratchBufferInArena);
  EXPECT_SAME_FIELD(Context, get_scratch_buffer, TfLiteContext,
                    GetScratchBuffer);
  EXPECT_SAME_FIELD(Context, preview_partitioning, TfLiteContext,
                    PreviewDelegatePartitioning);
}

// NOLINTEND(bugprone-sizeof-expression)

TEST(Layouts, Constants) {
  const std::pair<int64_t, int64_t> pairs[] = {
      {kError, kTfLiteError},
      {kDelegateError, kTfLiteDelegateError},
      {kApplicationError, kTfLiteApplicationError},
      {kUnresolvedOps, kTfLiteUnresolvedOps},
      {kCancelled, kTfLiteCancelled},
      {kMmapRo, kTfLiteMmapRo},
      {kArenaRw, kTfLiteArenaRw},
      {kArenaRwPersistent, kTfLiteArenaRwPersistent},
      {kDynamic, kTfLiteDynamic},
      {kPersistentRo, kTfLitePersistentRo},
      {kCustomAllocation, kTfLiteCustom},
      {kFloat32, kTfLiteFloat32},
      {kBuiltinAdd, kTfLiteBuiltinAdd},
      {kBuiltinMul, kTfLiteBuiltinMul},
      {kBuiltinRelu, kTfLiteBuiltinRelu},
      {kBuiltinSub, kTfLiteBuiltinSub},
      {kBuiltinDiv, kTfLiteBuiltinDiv},
      {kBuiltinCustom, kTfLiteBuiltinCustom},
      {kBuiltinDelegate, kTfLiteBuiltinDelegate},
      {kBuiltinIf, kTfLiteBuiltinIf},
      {kBuiltinWhile, kTfLiteBuiltinWhile},
      {kBuiltinCallOnce, kTfLiteBuiltinCallOnce},
      {kAllowDynamicTensors, kTfLiteDelegateFlagsAllowDynamicTensors},
      {kPerOperatorProfiling, kTfLiteDelegateFlagsPerOperatorProfiling}};
  for (const auto& [ours, theirs] : pairs) EXPECT_EQ(ours, theirs);
}

TEST(Names, FollowGooglesCodes) {
  EXPECT_EQ(BuiltinName(kTfLiteBuiltinAdd), "ADD");
  EXPECT_EQ(BuiltinName(kTfLiteBuiltinWhile), "WHILE");
  EXPECT_EQ(BuiltinName(kTfLiteBuiltinSign), "SIGN");
  EXPECT_EQ(BuiltinName(kBuiltinComposite), "STABLEHLO_COMPOSITE");
  EXPECT_EQ(BuiltinName(9999), "BUILTIN_9999");
  EXPECT_EQ(BuiltinName(-1), "BUILTIN_-1");
  EXPECT_EQ(TypeName(kTfLiteFloat32), "float32");
  EXPECT_EQ(TypeName(kTfLiteInt4), "int4");
}

TEST(TelemetryStatusCode, TakesTheInterpreterAsTheSourceOfATfLiteStatus) {
  EXPECT_EQ(telemetry::TelemetryStatusCode(kTfLiteOk).code(), 0x100000000U);
  EXPECT_EQ(telemetry::TelemetryStatusCode(kTfLiteCancelled).code(),
            0x100000008U);
}

}  // namespace
}  // namespace opscope::runtime
