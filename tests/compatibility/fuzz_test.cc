// Seeded mutations of everything that opscope parses. The sanitizers judge too.

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <iterator>
#include <random>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/load.h"
#include "opscope/analysis/render/json.h"
#include "opscope/analysis/render/render.h"
#include "opscope/c/plugin.h"
#include "opscope/client/otlp/config.h"
#include "opscope/client/otlp/encoder.h"
#include "opscope/client/otlp/exchange.h"
#include "opscope/report/file.h"
#include "opscope/report/hash.h"
#include "opscope/report/merge.h"

namespace opscope {
namespace {

namespace otlp = client::otlp;

class Fuzz : public ::testing::Test {
 protected:
  // $OPSCOPE_FUZZ_ROUNDS lengthens a run, and --gtest_random_seed varies it.
  static int Rounds() {
    const char* rounds = std::getenv("OPSCOPE_FUZZ_ROUNDS");
    return rounds != nullptr ? std::stoi(rounds) : 1000;
  }

  // Overwrites a few bytes from `first` on, mostly with extreme values.
  std::string Mutate(std::string bytes, size_t first = 0) {
    constexpr uint8_t kExtremes[] = {0, 1, 2, 4, 0x7f, 0x80, 0xff};
    for (uint64_t edits = 1 + random_() % 3; edits > 0; --edits) {
      const size_t at = first + random_() % (bytes.size() - first);
      const size_t length =
          std::min<size_t>(random_() % 4 == 0 ? 8 : 1, bytes.size() - at);
      const uint64_t value = random_() % 3 == 0
                                 ? random_()
                                 : kExtremes[random_() % std::size(kExtremes)];
      bytes.replace(at, length, length, static_cast<char>(value));
    }
    return bytes;
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GTEST_FLAG_GET(random_seed))};
};

TEST_F(Fuzz, AReportPastItsChecksumIsRefusedOrUsable) {
  for (const char* name : {"format-1-profile", "format-1-window"}) {
    std::ifstream file(std::string(OPSCOPE_RECORDED_REPORTS "/") + name +
                       ".report");
    const std::string original(std::istreambuf_iterator<char>(file), {});
    ASSERT_FALSE(original.empty());
    int accepted = 0;
    for (int round = 0; round < Rounds(); ++round) {
      std::string bytes = Mutate(original, 24);
      const uint64_t checksum =
          report::HashBytes(&bytes[24], bytes.size() - 24,
                            report::HashBytes(bytes.data(), 16, 0));
      bytes.replace(16, 8, reinterpret_cast<const char*>(&checksum), 8);
      try {
        report::ReportT report = analysis::LoadReportBytes(bytes);
        ++accepted;
        otlp::Encode(report, {});
        report::ReportT other = analysis::LoadReportBytes(original);
        report::MergeReport(other, report);
        ASSERT_TRUE(analysis::Json::accept(analysis::RenderJson(report)));
      } catch (const analysis::Error& error) {
        ASSERT_NE(std::string(error.what()).find("damaged"), std::string::npos)
            << error.what();
      }
    }
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, Rounds());
  }
}

TEST_F(Fuzz, NoVariablePutsAControlCharacterIntoARequest) {
  const char* const seeds[] = {"https://host:4318/a?b#c",
                               "key=a%20b,other=%e2%82%ac", "10000", "gzip"};
  for (int round = 0; round < Rounds(); ++round) {
    const std::string value = Mutate(seeds[round % std::size(seeds)]);
    const auto config = otlp::Config::FromEnvironment(
        [&](const char*) { return value.c_str(); });
    const otlp::Destination& to = config.To(otlp::Signal::kMetrics);
    std::string sent = to.url;
    for (const auto& header : to.headers) sent += header.key + header.value;
    for (const char c : sent) ASSERT_GE(static_cast<uint8_t>(c), 0x20) << value;
    ASSERT_GE(to.timeout_ms, 0);
  }
}

TEST_F(Fuzz, AReplyAsksForNothingUnbounded) {
  const std::function<bool()> never = [] { return false; };
  for (int round = 0; round < Rounds(); ++round) {
    otlp::HttpResponse response(never);
    response.set_status(round % 2 == 0 ? 200 : 503);
    response.AddHeader("Retry-After",
                       Mutate(round % 4 == 1 ? "Wed, 21 Oct 2026 07:28:00 GMT"
                                             : "99999999999999999999"));
    response.AppendBody(Mutate("\x0a\x0b\x08\x03\x12\x07too big"));
    const otlp::Outcome outcome = otlp::Outcome::Of(response, 1);
    ASSERT_LE(outcome.retry_after_ns.value_or(0), otlp::kMaxWaitNs);
    ASSERT_LE(outcome.rejected, uint64_t{INT32_MAX});
  }
}

TEST_F(Fuzz, APluginOptionIsTakenOrExplained) {
  static int complaints;
  const std::pair<const char*, const char*> seeds[] = {{"name", "face"},
                                                       {"level", "nodes"},
                                                       {"warm_up", "250"},
                                                       {"kernels", "always"},
                                                       {"expect", "gpu"}};
  for (int round = 0; round < Rounds(); ++round) {
    const auto [known, example] = seeds[round % std::size(seeds)];
    const std::string name = round % 7 == 0 ? Mutate(known) : known;
    const std::string text = Mutate(example);
    const char* key = name.c_str();
    const char* value = text.c_str();
    complaints = 0;
    TfLiteDelegate* delegate = tflite_plugin_create_delegate(
        &key, &value, 1, [](const char*) { ++complaints; });
    ASSERT_EQ(complaints, delegate == nullptr ? 1 : 0);
    tflite_plugin_destroy_delegate(delegate);
  }
}

}  // namespace
}  // namespace opscope
