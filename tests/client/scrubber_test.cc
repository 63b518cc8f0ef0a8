#include "opscope/client/otlp/scrubber.h"

#include <gtest/gtest.h>

namespace opscope::client::otlp {
namespace {

TEST(Scrubber, TakesTensorsAndPathsButLeavesPlainWords) {
  report::ModelT model;
  report::SubgraphT& graph = report::Append(model.subgraphs);
  for (const char* name : {"a", "input", "salary", "head/score", "serving_x:0"})
    report::Append(graph.tensors).name = name;
  Scrubber scrubber(model);
  const char* plain = "Input 0 needs a fp16/int8 type, as a rule.";
  EXPECT_EQ(scrubber.Clean(plain), plain);
  EXPECT_EQ(scrubber.Clean("salary, 'head/score' and serving_x:0 in /data/ann"),
            "<tensor>, '<tensor>' and <tensor>:0 in <path>");
}

}  // namespace
}  // namespace opscope::client::otlp
