#include "opscope/analysis/attribution/attribution.h"

#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "opscope/analysis/attribution/alignment.h"

namespace opscope::analysis {
namespace {

using Count = Slot::Count;
using Nodes = std::vector<std::vector<int32_t>>;

constexpr char kConv[] = "Convolution (NHWC, F32) IGEMM";

// Node i makes tensor i + 1, from tensor `from` of its entry.
Nodes Attribute(const std::vector<std::pair<const char*, int32_t>>& nodes,
                const std::vector<const char*>& kernels) {
  report::SubgraphT graph;
  report::PartitionT partition;
  partition.delegate = "TfLiteXNNPackDelegate";
  const auto weights = static_cast<int32_t>(nodes.size() + 1);
  for (int32_t i = 0; i <= weights; ++i) report::Append(graph.tensors).type = 1;
  graph.tensors[weights]->constant = true;
  graph.tensors[weights]->shape = {8, 3, 3, 8};
  for (const auto& [type, from] : nodes) {
    const auto index = static_cast<int32_t>(graph.nodes.size());
    report::NodeT& node = report::Append(graph.nodes);
    node.type = type;
    node.inputs = {from, weights};
    node.outputs = {index + 1};
    partition.nodes.push_back(index);
    partition.outputs.push_back(index + 1);
  }
  for (const char* name : kernels) {
    const auto index = static_cast<int64_t>(partition.kernels.size());
    report::KernelT& kernel = report::Append(partition.kernels);
    kernel.index = index;
    kernel.name = name;
  }
  AttributeKernels(graph, partition);
  Nodes result;
  for (const auto& kernel : partition.kernels) result.push_back(kernel->nodes);
  return result;
}

TEST(Attribution, LeavesAnAmbiguousKernelAlone) {
  EXPECT_EQ(Attribute({{"RESHAPE", 0}, {"RESHAPE", 1}, {"CONV_2D", 2}},
                      {"Copy (NC, X32)", kConv}),
            (Nodes{{}, {2}}));
}

TEST(Attribution, AnUnknownOperatorTakesOnlyWhatNoOtherCan) {
  EXPECT_EQ(Attribute({{"CONV_2D", 0}, {"Novel", 1}, {"CONV_2D", 2}},
                      {kConv, "Novel (NC)", "Add (ND)", kConv}),
            (Nodes{{0}, {1}, {1}, {2}}));
  EXPECT_EQ(
      Attribute({{"Novel", 0}, {"CONV_2D", 1}, {"Novel", 2}}, {kConv, kConv}),
      (Nodes{{}, {}}));
}

// Node 0 leads to two parallel convolutions, and they to no more.
Nodes AttributeBranches(const std::vector<const char*>& kernels) {
  return Attribute(
      {{"CONV_2D", 0}, {"CONV_2D", 1}, {"CONV_2D", 1}, {"TANH", 3}}, kernels);
}

TEST(Attribution, AMisspeltKernelCostsNothing) {
  EXPECT_EQ(AttributeBranches({kConv, kConv, kConv, "Hyperbolic (NC)"}),
            (Nodes{{0}, {1}, {2}, {3}}));
}

TEST(Attribution, AddedWorkCostsOnlyTheParallelNodesAroundIt) {
  constexpr char kTanh[] = "TanH (NC)";
  EXPECT_EQ(AttributeBranches({"Novel", "Novel", kConv, kConv, kConv, kTanh}),
            (Nodes{{}, {}, {0}, {1}, {2}, {3}}));
  EXPECT_EQ(AttributeBranches({kConv, kConv, "Convert (NC)", kConv, kTanh}),
            (Nodes{{0}, {}, {}, {}, {3}}));
}

TEST(Attribution, HalfPrecisionKeepsTheOrder) {
  constexpr char kHalf[] = "Convolution (NHWC, F16) IGEMM";
  constexpr char kConvert[] = "Convert (NC)";
  EXPECT_EQ(AttributeBranches({kConvert, kHalf, kHalf, kConvert, kHalf,
                               "TanH (NC)", kConvert}),
            (Nodes{{}, {0}, {1}, {}, {2}, {3}, {}}));
}

TEST(Attribution, OutOfOrderTrustsOnlyDependencies) {
  EXPECT_EQ(AttributeBranches({kConv, kConv, "TanH (NC)", kConv}),
            (Nodes{{0}, {}, {}, {}}));
}

TEST(Attribution, GivesUpWhenTheCountsDisagree) {
  EXPECT_EQ(Attribute({{"CONV_2D", 0}, {"CONV_2D", 1}}, {kConv}), (Nodes{{}}));
}

TEST(Align, AgreesWithTryingEveryWay) {
  std::mt19937 random(1);
  int feasible = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::vector<Slot> slots(random() % 7);
    for (Slot& slot : slots) {
      slot.count = static_cast<Count>(random() % 7 / 3);
      slot.kinds = 1 + random() % 3;
    }
    std::vector<KernelKinds> kernels(1 + random() % 5);
    for (KernelKinds& kernel : kernels) kernel = 1 + random() % 5 / 2;

    Alignment expected = {std::vector<size_t>(kernels.size(), SIZE_MAX),
                          std::vector<size_t>(kernels.size()),
                          std::vector<bool>(slots.size())};
    const std::function<bool(size_t, size_t)> search = [&](size_t s, size_t k) {
      if (s == slots.size()) return k == kernels.size();
      const bool skips = slots[s].count != Count::kOne && search(s + 1, k);
      const bool takes =
          k < kernels.size() && (kernels[k] & slots[s].kinds) != 0 &&
          search(slots[s].count == Count::kAny ? s : s + 1, k + 1);
      if (takes) {
        expected.first_slot[k] = std::min(expected.first_slot[k], s);
        expected.last_slot[k] = std::max(expected.last_slot[k], s);
        expected.may_fill[s] = true;
      }
      return skips || takes;
    };
    const std::optional<Alignment> actual = Align(slots, kernels);
    ASSERT_EQ(actual.has_value(), search(0, 0)) << trial;
    if (!actual) continue;
    ++feasible;
    ASSERT_EQ(actual->first_slot, expected.first_slot) << trial;
    ASSERT_EQ(actual->last_slot, expected.last_slot) << trial;
    ASSERT_EQ(actual->may_fill, expected.may_fill) << trial;
  }
  EXPECT_GT(feasible, 2000);
}

}  // namespace
}  // namespace opscope::analysis
