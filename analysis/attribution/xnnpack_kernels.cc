#include "opscope/analysis/attribution/xnnpack_kernels.h"

#include <algorithm>
#include <map>

#include "opscope/runtime/layouts.h"

namespace opscope::analysis {
namespace {

using Count = Slot::Count;

enum Kind : KernelKinds {
  kPack = 1ULL << 0,
  kConvolution = 1ULL << 1,
  kDepthwise = 1ULL << 2,
  kFullyConnected = 1ULL << 3,
  kDeconvolution = 1ULL << 4,
  kMatMul = 1ULL << 5,
  kAdd = 1ULL << 6,
  kSubtract = 1ULL << 7,
  kMultiply = 1ULL << 8,
  kDivide = 1ULL << 9,
  kMinMax = 1ULL << 10,
  kSquaredDifference = 1ULL << 11,
  kPrelu = 1ULL << 12,
  kClamp = 1ULL << 13,
  kConvert = 1ULL << 14,
  kCopy = 1ULL << 15,
  kReshape = 1ULL << 16,
  kPad = 1ULL << 17,
  kMaxPool = 1ULL << 18,
  kAveragePool = 1ULL << 19,
  kReduce = 1ULL << 20,
  kResize = 1ULL << 21,
  kSoftmax = 1ULL << 22,
  kSlice = 1ULL << 23,
  kTranspose = 1ULL << 24,
  kSigmoid = 1ULL << 25,
  kHardSwish = 1ULL << 26,
  kSquare = 1ULL << 27,
  kOtherUnary = 1ULL << 28,
};

// Quantised functions of one tensor, which XNNPACK may turn into one table.
constexpr KernelKinds kArithmetic =
    kAdd | kSubtract | kMultiply | kDivide | kMinMax | kSquaredDifference;
constexpr KernelKinds kUnary = kSigmoid | kHardSwish | kSquare | kOtherUnary;

// By the words before the parenthesis, as some version spells them.
const std::map<std::string_view, KernelKinds>& KindsByName() {
  static const std::map<std::string_view, KernelKinds> table = {
      {"Convolution", kConvolution},
      {"Fully Connected", kFullyConnected},
      {"Dynamic Fully Connected", kFullyConnected},
      {"Deconvolution", kDeconvolution},
      {"Batch Matrix Multiply", kMatMul},
      {"Add", kAdd},
      {"Subtract", kSubtract},
      {"Multiply", kMultiply},
      {"Divide", kDivide},
      {"Minimum", kMinMax},
      {"Maximum", kMinMax},
      {"Squared Difference", kSquaredDifference},
      {"PReLU", kPrelu},
      {"Clamp", kClamp},
      {"Convert", kConvert},
      {"Copy", kCopy},
      {"Static Reshape", kReshape},
      {"Static Expand Dims", kReshape},
      {"Fuse Dims", kReshape},
      {"Split Dims", kReshape},
      {"Pack LH", kPack},
      // The table of 2.21 and LiteRT 2.4 is off by one here: it is a sum of
      // squares.
      {"Normalize", kReduce},
      // A table, in place of one or more quantised functions.
      {"Invalid Unary Op", kArithmetic | kUnary | kClamp | kConvert},
      {"Unary Elementwise", kUnary | kClamp | kConvert},
      {"Binary Elementwise", kArithmetic | kPrelu},
      {"Constant Pad", kPad},
      {"Max Pooling", kMaxPool},
      {"Average Pooling", kAveragePool},
      {"Global Average Pooling", kReduce},
      {"Global Sum Pooling", kReduce},
      {"Mean", kReduce},
      {"Mean Squared", kReduce},
      {"Sum", kReduce},
      {"Sum Squared", kReduce},
      {"Reduce Max", kReduce},
      {"Reduce Min", kReduce},
      {"Resize Bilinear", kResize},
      {"Softmax", kSoftmax},
      {"Slice", kSlice},
      {"Transpose", kTranspose},
      {"Depth To Space", kTranspose},
      {"Space To Depth", kTranspose},
      {"Sigmoid", kSigmoid},
      {"HardSwish", kHardSwish},
      {"Square", kSquare},
      {"Abs", kOtherUnary},
      {"Approximate GELU", kOtherUnary},
      {"ApproxGELU", kOtherUnary},
      {"Bankders Rounding", kOtherUnary},
      {"LeakyReLU", kOtherUnary},
      {"TanH", kOtherUnary},
      {"Bankers Rounding", kOtherUnary},
      {"Ceiling", kOtherUnary},
      {"Cosine", kOtherUnary},
      {"ELU", kOtherUnary},
      {"Exp", kOtherUnary},
      {"Floor", kOtherUnary},
      {"GELU", kOtherUnary},
      {"Leaky ReLU", kOtherUnary},
      {"Log", kOtherUnary},
      {"Negate", kOtherUnary},
      {"Reciprocal Square Root", kOtherUnary},
      {"Sine", kOtherUnary},
      {"Square Root", kOtherUnary},
      {"Tanh", kOtherUnary}};
  return table;
}

// Optional ones are those that XNNPACK can fuse into a neighbour, or drop.
const std::map<std::string_view, Slot>& SlotsByType() {
  static const std::map<std::string_view, Slot> table = {
      {"ABS", {kOtherUnary, Count::kOne}},
      {"ADD", {kAdd | kSubtract, Count::kOne}},
      {"ASSIGN_VARIABLE", {kCopy | kConvert, Count::kAtMostOne}},
      {"AVERAGE_POOL_2D", {kAveragePool | kReduce | kClamp, Count::kOne}},
      {"CEIL", {kOtherUnary, Count::kOne}},
      {"CONCATENATION", {kCopy, Count::kOne}},
      {"Convolution2DTransposeBias", {kDeconvolution, Count::kOne}},
      {"COS", {kOtherUnary, Count::kOne}},
      {"DEPTH_TO_SPACE", {kTranspose, Count::kOne}},
      {"DEQUANTIZE", {kConvert, Count::kAtMostOne}},
      {"DIV", {kDivide | kMultiply, Count::kOne}},
      {"ELU", {kOtherUnary, Count::kOne}},
      {"EXP", {kOtherUnary, Count::kOne}},
      {"EXPAND_DIMS", {kCopy | kReshape, Count::kAtMostOne}},
      {"FLOOR", {kOtherUnary, Count::kOne}},
      {"GELU", {kOtherUnary, Count::kOne}},
      {"HARD_SWISH", {kHardSwish, Count::kOne}},
      {"LEAKY_RELU", {kOtherUnary, Count::kOne}},
      {"LOG", {kOtherUnary, Count::kOne}},
      {"LOGISTIC", {kSigmoid, Count::kOne}},
      {"MAX_POOL_2D", {kMaxPool | kClamp, Count::kOne}},
      {"MAXIMUM", {kMinMax | kClamp, Count::kOne}},
      {"MEAN", {kReduce, Count::kOne}},
      {"MINIMUM", {kMinMax | kClamp, Count::kOne}},
      {"MUL", {kMultiply | kSquare, Count::kOne}},
      {"NEG", {kOtherUnary, Count::kAtMostOne}},
      {"PAD", {kPad, Count::kAtMostOne}},
      {"PRELU", {kPrelu, Count::kOne}},
      {"QUANTIZE", {kConvert | kCopy, Count::kAtMostOne}},
      {"READ_VARIABLE", {kCopy | kConvert, Count::kAtMostOne}},
      {"REDUCE_MAX", {kReduce, Count::kOne}},
      {"REDUCE_MIN", {kReduce, Count::kOne}},
      {"RELU", {kClamp, Count::kAtMostOne}},
      {"RELU6", {kClamp, Count::kAtMostOne}},
      {"RELU_N1_TO_1", {kClamp, Count::kAtMostOne}},
      {"RESHAPE", {kCopy | kReshape, Count::kAtMostOne}},
      {"RESIZE_BILINEAR", {kResize, Count::kOne}},
      {"ROUND", {kOtherUnary, Count::kOne}},
      {"RSQRT", {kOtherUnary, Count::kOne}},
      {"SIN", {kOtherUnary, Count::kOne}},
      {"SLICE", {kSlice, Count::kOne}},
      {"SOFTMAX", {kSoftmax, Count::kOne}},
      {"SPACE_TO_DEPTH", {kTranspose, Count::kOne}},
      {"SPLIT", {kCopy, Count::kOne}},
      {"SQRT", {kOtherUnary, Count::kOne}},
      {"SQUARE", {kSquare, Count::kAtMostOne}},
      {"SQUARED_DIFFERENCE", {kSquaredDifference, Count::kOne}},
      {"STRIDED_SLICE", {kSlice, Count::kOne}},
      {"SUB", {kSubtract | kAdd, Count::kOne}},
      {"SUM", {kReduce, Count::kOne}},
      {"TANH", {kOtherUnary, Count::kOne}},
      {"TRANSPOSE", {kTranspose, Count::kAtMostOne}}};
  return table;
}

const report::TensorT* InputOf(const report::NodeT& node, size_t input,
                               const report::SubgraphT& graph) {
  return input < node.inputs.size() && node.inputs[input] >= 0
             ? graph.tensors[node.inputs[input]].get()
             : nullptr;
}

KernelKinds KindsOfWeighted(const report::NodeT& node,
                            const report::TensorT& weights) {
  if (node.type == "FULLY_CONNECTED") return kFullyConnected;
  if (node.type == "TRANSPOSE_CONV") return kDeconvolution;
  if (node.type == "BATCH_MATMUL") return kMatMul | kFullyConnected;
  const std::vector<int32_t>& filter = weights.shape;
  KernelKinds kinds = kConvolution;
  if (filter.size() != 4) return kinds | kDepthwise | kFullyConnected;
  if (node.type == "DEPTHWISE_CONV_2D" || filter[3] == 1) kinds |= kDepthwise;
  if (filter[1] == 1 && filter[2] == 1) kinds |= kFullyConnected;
  return kinds;
}

std::vector<Slot> SlotsOfWeighted(const report::NodeT& node,
                                  const report::SubgraphT& graph) {
  const report::TensorT* data =
      InputOf(node, node.type == "TRANSPOSE_CONV" ? 2 : 0, graph);
  const report::TensorT* weights = InputOf(node, 1, graph);
  if (data == nullptr || weights == nullptr) return {{kAnything, Count::kAny}};
  std::vector<Slot> slots;
  const bool reshapes = node.type == "FULLY_CONNECTED";
  if (reshapes) slots.push_back({kCopy | kReshape, Count::kAtMostOne});
  // Quantised weights make it quantise a float input first.
  if (data->type != weights->type)
    slots.push_back({kConvert, Count::kAtMostOne});
  // On Arm, it may pack the input for a matrix product.
  slots.push_back({kPack, Count::kAtMostOne});
  slots.push_back({KindsOfWeighted(node, *weights), Count::kOne});
  if (reshapes) slots.push_back({kCopy | kReshape, Count::kAtMostOne});
  return slots;
}

}  // namespace

const KernelKinds kWeightedKinds =
    kConvolution | kDepthwise | kFullyConnected | kDeconvolution | kMatMul;

const KernelKinds kAddedKinds = kConvert | kPack;

bool IsSquare(const report::NodeT& node) {
  return node.type == "SQUARE" ||
         (node.type == "MUL" && node.inputs.size() == 2 &&
          node.inputs[0] == node.inputs[1]);
}

KernelKinds KindOfKernel(std::string_view name) {
  const auto found = KindsByName().find(name.substr(0, name.find(" (")));
  if (found == KindsByName().end()) return kAnything;
  const bool depthwise = name.find("DWConv") != std::string_view::npos ||
                         name.find("VMulCAddC") != std::string_view::npos;
  return found->second == kConvolution && depthwise ? kDepthwise
                                                    : found->second;
}

std::vector<Slot> SlotsOf(const report::NodeT& node,
                          const report::SubgraphT& graph,
                          const std::vector<bool>& constant) {
  const auto is_constant = [&](int32_t tensor) {
    return tensor < 0 || constant[tensor];
  };
  const bool all_constant =
      std::all_of(node.inputs.begin(), node.inputs.end(), is_constant);
  // The delegate unpacks weights once, before the model runs.
  if (all_constant && (node.type == "DEQUANTIZE" || node.type == "DENSIFY"))
    return {};
  if (node.type == "VAR_HANDLE") return {};

  std::vector<Slot> slots;
  const auto known = SlotsByType().find(node.type);
  if (node.type == "CONV_2D" || node.type == "DEPTHWISE_CONV_2D" ||
      node.type == "FULLY_CONNECTED" || node.type == "TRANSPOSE_CONV" ||
      node.type == "BATCH_MATMUL") {
    slots = SlotsOfWeighted(node, graph);
  } else if (known == SlotsByType().end()) {
    return {{kAnything, Count::kAny}};
  } else {
    slots = {known->second};
  }

  // Arithmetic with a constant, or of a tensor with itself, may be simplified
  // away; so may one in a run of quantised functions, which become one table,
  // and a pool of one element.
  const report::TensorT* data = InputOf(node, 0, graph);
  const bool quantised = data != nullptr && data->type != runtime::kFloat32;
  const bool simple =
      node.inputs.size() == 2 &&
      (node.inputs[0] == node.inputs[1] ||
       std::any_of(node.inputs.begin(), node.inputs.end(), is_constant));
  const bool keeps_size = data != nullptr && !node.outputs.empty() &&
                          node.outputs[0] >= 0 &&
                          graph.tensors[node.outputs[0]]->shape == data->shape;
  if (all_constant ||
      ((slots[0].kinds & (kMaxPool | kAveragePool)) != 0 && keeps_size) ||
      ((slots[0].kinds & kArithmetic) != 0 && (simple || quantised)) ||
      ((slots[0].kinds & kUnary) != 0 && quantised)) {
    for (Slot& slot : slots) slot.count = Count::kAtMostOne;
  }
  if (node.type == "STRIDED_SLICE")
    slots.push_back({kCopy | kReshape, Count::kAtMostOne});
  if (node.activated) slots.push_back({kClamp, Count::kAtMostOne});
  return slots;
}

}  // namespace opscope::analysis
