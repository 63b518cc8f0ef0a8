#include <gmock/gmock.h>

#include <functional>

#include "opscope/report/hash.h"
#include "opscope/report/merge.h"
#include "opscope/report/read.h"
#include "opscope/report/series.h"
#include "opscope/report/write.h"

namespace opscope::report {
namespace {

using ::testing::HasSubstr;

ReportT Sample(uint64_t fingerprint, uint64_t key, uint64_t ns) {
  ReportT report;
  report.start_unix_ns = report.end_unix_ns = ns;
  ModelT& model = Append(report.models);
  model.name = "model";
  model.fingerprint = fingerprint;
  SubgraphT& graph = Append(model.subgraphs);
  Append(graph.tensors);
  Append(graph.nodes).outputs = {0};
  PlanT& plan = Append(model.plans);
  plan.key = key;
  plan.inferences = 1;
  plan.total_ns = ns;
  AddSample(ns, Ensure(plan.latency));
  PartitionT& partition =
      Ensure(Append(Append(plan.subgraphs).steps).partition);
  partition.nodes = {0};
  KernelT& kernel = Append(partition.kernels);
  kernel.name = ns % 2 == 0 ? "even" : "odd";
  AddSample(ns, Ensure(kernel.time));
  Append(model.events).count = 1;
  AddLoss("reason", 2, model.losses);
  return report;
}

std::string ErrorOf(const std::string& bytes) {
  ReportT report;
  std::string error;
  return Parse(bytes, report, error) ? "" : error;
}

// Follows docs/report-format.md.
std::string WithFreshChecksum(std::string bytes) {
  const uint64_t checksum =
      HashBytes(&bytes[24], bytes.size() - 24, HashBytes(bytes.data(), 16, 0));
  return bytes.replace(16, 8, reinterpret_cast<const char*>(&checksum), 8);
}

ReportT Sum(ReportT a, ReportT b) {
  MergeReport(b, a);
  return a;
}

TEST(File, ReadsBackWhatWasWritten) {
  const std::string bytes = Serialize(Sample(1, 1, 1000));
  ReportT report;
  std::string error;
  ASSERT_TRUE(Parse(bytes, report, error)) << error;
  EXPECT_EQ(report.models[0]->plans[0]->latency->max, 1000U);
  EXPECT_EQ(Serialize(report), bytes);
}

TEST(File, EveryCutAndEveryFlippedBitIsRefused) {
  const std::string bytes = Serialize(Sample(1, 1, 1000));
  EXPECT_EQ(ErrorOf(""), "is empty");
  for (size_t size = 1; size < bytes.size(); ++size) {
    ASSERT_THAT(ErrorOf(bytes.substr(0, size)), HasSubstr("cut short")) << size;
  }
  for (size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    std::string altered = bytes;
    altered[bit / 8] = static_cast<char>(altered[bit / 8] ^ (1 << bit % 8));
    ASSERT_NE(ErrorOf(altered), "") << bit;
  }
  EXPECT_THAT(ErrorOf(bytes + "x"), HasSubstr("bytes follow"));
}

TEST(File, ANewerVersionAsksForAnUpgrade) {
  std::string bytes = Serialize(Sample(1, 1, 1000));
  bytes[8] = 99;
  EXPECT_THAT(ErrorOf(bytes), HasSubstr("checksum"));
  EXPECT_THAT(ErrorOf(WithFreshChecksum(bytes)), HasSubstr("version 99"));
}

TEST(File, AReportThatDisagreesWithItselfIsRefused) {
  const std::function<void(ModelT&)> faults[] = {
      [](ModelT& m) { m.subgraphs[0]->nodes[0]->outputs = {1}; },
      [](ModelT& m) { m.plans[0]->entry_subgraph = 1; },
      [](ModelT& m) { m.plans[0]->latency->bucket_counts = {}; },
      [](ModelT& m) {
        m.plans[0]->subgraphs[0]->steps[0]->partition->nodes = {-1};
      },
      [](ModelT& m) { Append(m.plans[0]->subgraphs); }};
  for (const auto& spoil : faults) {
    ReportT report = Sample(1, 1, 1000);
    spoil(*report.models[0]);
    EXPECT_THAT(ErrorOf(Serialize(report)), HasSubstr("is damaged"));
  }
}

TEST(File, OneStringSharedManyTimesIsRefusedBeforeItIsCopied) {
  flatbuffers::FlatBufferBuilder builder;
  const auto name = builder.CreateString(std::string(10'000, 'x'));
  std::vector<flatbuffers::Offset<Model>> models(100);
  for (auto& model : models) model = CreateModel(builder, name);
  const auto list = builder.CreateVector(models);
  ReportBuilder report(builder);
  report.add_models(list);
  FinishReportBuffer(builder, report.Finish());
  std::string bytes(reinterpret_cast<const char*>(builder.GetBufferPointer()),
                    builder.GetSize());
  const uint32_t header[] = {kFormatVersion, builder.GetSize() + 16, 0, 0};
  bytes.insert(8, reinterpret_cast<const char*>(header), sizeof(header));
  *reinterpret_cast<uint32_t*>(bytes.data()) += sizeof(header);
  EXPECT_THAT(ErrorOf(WithFreshChecksum(bytes)), HasSubstr("structure"));
}

TEST(Merge, AddsEqualPlansAndKeepsOthersApart) {
  const ReportT sum = Sum(Sum(Sample(1, 1, 100), Sample(1, 1, 301)),
                          Sum(Sample(1, 2, 500), Sample(2, 1, 700)));
  EXPECT_EQ(sum.start_unix_ns, 100U);
  EXPECT_EQ(sum.end_unix_ns, 700U);
  ASSERT_EQ(sum.models.size(), 2U);
  const ModelT& model = *sum.models[0];
  ASSERT_EQ(model.plans.size(), 2U);
  EXPECT_EQ(model.plans[0]->inferences, 2U);
  EXPECT_EQ(model.plans[0]->total_ns, 401U);
  EXPECT_EQ(model.plans[0]->latency->min, 100U);
  EXPECT_EQ(model.plans[0]->subgraphs[0]->steps[0]->partition->kernels.size(),
            2U);
  EXPECT_EQ(model.events.at(0)->count, 3U);
  EXPECT_EQ(model.losses.at(0)->count, 6U);
}

TEST(Merge, IsAssociative) {
  for (uint64_t bits = 0; bits < 512; ++bits) {
    const auto sample = [&](uint64_t i) {
      const uint64_t own = bits >> (3 * i);
      return Sample(1 + (own & 1), own & 2, 1000 * (i + 1) + (own >> 2 & 1));
    };
    ASSERT_EQ(Serialize(Sum(Sum(sample(0), sample(1)), sample(2))),
              Serialize(Sum(sample(0), Sum(sample(1), sample(2)))));
  }
}

}  // namespace
}  // namespace opscope::report
