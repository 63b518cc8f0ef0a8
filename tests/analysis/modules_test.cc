#include "opscope/analysis/model/modules.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "opscope/analysis/model/module_paths.h"
#include "opscope/tests/support/made_reports.h"

namespace opscope::analysis {
namespace {

using ::testing::ElementsAre;

constexpr char kDense[] = "FULLY_CONNECTED";

// As litert-torch writes a path.
std::string Torch(const std::vector<std::string>& parts) {
  std::string path = "my_package.Net";
  for (const std::string& part : parts) path += "/torch.nn." + part;
  return path + ";";
}

std::vector<std::string> ModulesOfChain(
    const std::vector<test::Layer>& layers) {
  return ModulePathsOf(*test::ChainReport(layers).models[0]->subgraphs[0]);
}

TEST(ModulePaths, ANeighboursPathDoesNotNameALayer) {
  const std::string norm = Torch({"Block_0", "LayerNorm_norm"});
  const std::string query = Torch({"Block_1", "Linear_q_proj"});
  const std::string key = Torch({"Block_1", "Linear_k_proj"});
  const std::string value = Torch({"Block_1", "Linear_v_proj"});
  EXPECT_THAT(ModulesOfChain({{"ADD", norm + "13"},
                              {kDense, norm + ";" + key + ";" + query + "1"},
                              {kDense, query + ";" + value},
                              {kDense, norm + ";" + query}}),
              ElementsAre("0.norm", "1.k_proj", "1.v_proj", "1.q_proj"));
}

TEST(ModulePaths, ANodeBetweenTwoModulesIsInTheOneThatHoldsBoth) {
  const std::string first = Torch({"Block_0", "_Private_first"});
  const std::string second = Torch({"Block_0", "GELU_second"});
  EXPECT_THAT(ModulesOfChain({{"ADD", first},
                              {"MUL", first + ";" + second},
                              {"GELU", second + ";" + Torch({"Block_9"})}}),
              ElementsAre("0.first", "0", "0.second"));
}

TEST(ModulePaths, KerasNamesAFusedConvolutionByItsOwnLayer) {
  EXPECT_THAT(
      ModulesOfChain(
          {{"CONV_2D", "net/re_lu/Relu;net/conv2d_7/Conv2D;net/conv2d/Conv2D"},
           {kDense, "MatMul;net/dense/StatefulPartitionedCall/MatMul1"},
           {"SOFTMAX", "net/softmax/Softmax"}}),
      ElementsAre("net.conv2d", "net.dense", "net.softmax"));
}

TEST(ModulePaths, ANameWithoutAPathHasNoModule) {
  EXPECT_THAT(ModulesOfChain({{kDense, "logits"},
                              {"ADD", ""},
                              {"ADD", ";;//;"},
                              {"ADD", Torch({}) + ";" + Torch({"Block_0"})}}),
              ElementsAre("", "", "", ""));
}

TEST(Modules, AddUpByBlockAndByRole) {
  const report::ReportT report = test::ChainReport({
      {kDense, Torch({"Body_body", "Block_0", "Linear_fc1"}), 8, 100},
      {kDense, Torch({"Body_body", "Block_0", "Linear_fc2"}), 8, 400},
      {kDense, Torch({"Body_body", "Block_1", "Linear_fc1"}), 8, 700},
      {kDense, Torch({"Body_body", "Block_1", "Linear_fc2"}), 8, 200},
      {kDense, Torch({"Head_head", "Linear_out"}), 8, 600},
      {"SOFTMAX", "output", 8, 50},
  });
  const ModelSummary summary = Summarize(*report.models[0]);
  const Costs costs(summary);
  const Modules modules(costs.parts());
  const auto lines = [](const std::vector<Modules::Total>& totals) {
    std::vector<std::string> texts;
    texts.reserve(totals.size());
    for (const Modules::Total& total : totals) {
      texts.push_back(std::string(total.depth, ' ') + total.path + " " +
                      std::to_string(static_cast<int>(total.ns)));
    }
    return texts;
  };
  EXPECT_THAT(lines(modules.Outline(SIZE_MAX)),
              ElementsAre("body 1400", " body.1 900", "  body.1.fc1 700",
                          "  body.1.fc2 200", " body.0 500", "  body.0.fc2 400",
                          "  body.0.fc1 100", "head.out 600"));
  EXPECT_THAT(lines(modules.roles()),
              ElementsAre("body.*.fc1 800", "body.*.fc2 600", "head.out 600"));
  EXPECT_EQ(modules.outside_ns(), 50);
}

}  // namespace
}  // namespace opscope::analysis
