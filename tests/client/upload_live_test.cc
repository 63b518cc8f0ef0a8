// What reaches the server when it fails, consent goes, or the clock jumps.

#include <gmock/gmock.h>
#include <unistd.h>

#include <thread>

#include "opscope/platform/clock.h"
#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/clock_faults.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

using std::chrono::hours;

constexpr uint64_t kMinuteNs = 60'000'000'000;

class UploadTest : public ::testing::Test, public ClientFixture {
 protected:
  void Start(OpscopeConsent consent, bool has_thread = false) {
    ClientOptions options = Options(consent);
    options.SetOwnThread(has_thread);
    interpreter_.reset();
    client_.emplace(folder, options);
    monitor_ = client_->CreateMonitor("three");
    interpreter_.emplace("three", monitor_.get());
  }

  OpscopeStatus InferAndFlush(int count, int32_t timeout_ms = 60'000) {
    interpreter_->Run(count);
    return client_->Flush(timeout_ms);
  }

  // The windows that last over a minute, or lie more than a minute from now.
  int CountStrangeDates() const {
    const uint64_t now = platform::UnixNs();
    return std::count_if(dates.begin(), dates.end(), [&](const auto& window) {
      return window.first >= window.second || window.second > now ||
             window.first < now - kMinuteNs;
    });
  }

  ClockFaults clock_;
  std::optional<Client> client_;
  Monitor monitor_{"none yet"};
  std::optional<Interpreter> interpreter_;
};

TEST_F(UploadTest, EachSignalFailsByItselfAndCatchesUpInTheSameLaunch) {
  for (std::atomic<int32_t>* failing : {&logs_status, &metrics_status}) {
    for (const int32_t status : {401, 403, 404, 503}) {
      inferences = model_loads = 0;
      *failing = status;
      for (int launch = 0; launch < 3; ++launch) {
        Start(kOpscopeConsentGiven);
        InferAndFlush(5);
        EXPECT_EQ(InferAndFlush(5), kOpscopeUnavailable);
      }
      EXPECT_EQ(client_->Check(), kOpscopeUnavailable);
      EXPECT_THAT(OpscopeLastError(),
                  ::testing::HasSubstr(std::to_string(status)));
      EXPECT_EQ(inferences, failing == &logs_status ? 30U : 0U);
      EXPECT_EQ(model_loads, failing == &logs_status ? 0U : 3U);
      *failing = 200;
      EXPECT_EQ(client_->Flush(60'000), kOpscopeOk);
      EXPECT_EQ(client_->Check(), kOpscopeOk);
      EXPECT_EQ(inferences, 30U);
      EXPECT_EQ(model_loads, 3U);
      EXPECT_TRUE(std::filesystem::is_empty(folder));
    }
  }
}

TEST_F(UploadTest, ARefusalIsTriedAgainWithoutAFlushButOnlyAfterAWait) {
  metrics_status = 401;
  Start(kOpscopeConsentGiven);
  InferAndFlush(5);
  metrics_status = 200;
  const uint64_t before = requests;
  client_->SetConsent(kOpscopeConsentGiven);  // Makes it look at the spool.
  client_->Poll();
  EXPECT_EQ(requests, before);
  clock_.Suspend(std::chrono::minutes(1));
  client_->SetConsent(kOpscopeConsentGiven);
  client_->Poll();
  EXPECT_EQ(inferences, 5U);
}

TEST_F(UploadTest, ARejectionShowsUntilAnUploadIsTakenWhole) {
  metrics_status = 500;
  Start(kOpscopeConsentGiven);
  InferAndFlush(5);
  client_->Flush(60'000);
  EXPECT_EQ(client_->Check(), kOpscopeUnavailable);
  EXPECT_THAT(OpscopeLastError(),
              ::testing::HasSubstr("metrics: the server answered 500"));
  metrics_status = 200;
  InferAndFlush(7);
  EXPECT_EQ(client_->Check(), kOpscopeOk);
  EXPECT_EQ(inferences, 7U);
  EXPECT_EQ(losses, 1U);
}

TEST_F(UploadTest, WithdrawalWaitsForACancellationThatConsentCannotUndo) {
  std::atomic<bool> is_in_flight{false};
  std::atomic<bool> may_look{true};
  on_request = [&](OpscopeResponse* response) {
    is_in_flight = true;
    while (!may_look || OpscopeResponseIsCancelled(response) == 0) usleep(1000);
    OpscopeResponseSetError(response, "cancelled");
    is_in_flight = false;
  };
  Start(kOpscopeConsentGiven, /*has_thread=*/true);
  InferAndFlush(5, 0);
  while (!is_in_flight) usleep(1000);
  client_->SetConsent(kOpscopeConsentWithdrawn);
  EXPECT_FALSE(is_in_flight);
  EXPECT_TRUE(std::filesystem::is_empty(folder));

  // A transport that does not look holds up a withdrawal only briefly.
  may_look = false;
  client_->SetConsent(kOpscopeConsentGiven);
  InferAndFlush(5, 0);
  while (!is_in_flight) usleep(1000);
  client_->SetConsent(kOpscopeConsentWithdrawn);
  client_->SetConsent(kOpscopeConsentGiven);
  may_look = true;
  while (is_in_flight) usleep(1000);
  client_.reset();
  EXPECT_EQ(requests, 2U);
}

TEST_F(UploadTest, ClosingEndsAnotherThreadsFlush) {
  on_request = [](OpscopeResponse* response) {
    while (OpscopeResponseIsCancelled(response) == 0) usleep(1000);
    OpscopeResponseSetError(response, "cancelled");
  };
  Start(kOpscopeConsentGiven, /*has_thread=*/true);
  std::thread flusher(
      [&] { EXPECT_EQ(InferAndFlush(5, INT32_MAX), kOpscopeUnavailable); });
  while (requests == 0) usleep(1000);
  client_->Close();
  flusher.join();
  EXPECT_EQ(client_->Flush(0), kOpscopeFailedPrecondition);
  EXPECT_EQ(SpooledInferences(), 5U);
}

TEST_F(UploadTest, AClockThatWasWrongSpoilsOnlyWhatWasSentMeanwhile) {
  for (const int error : {1, 30 * 24, -30 * 24}) {
    inferences = 0;
    dates.clear();
    Start(kOpscopeConsentGiven);
    for (int window = 0; window < 10; ++window) {
      clock_.SetWallClockError(hours(window == 1 ? error : 0));
      InferAndFlush(100);
    }
    EXPECT_EQ(inferences, 1000U);
    EXPECT_EQ(CountStrangeDates(), 1) << error;
    EXPECT_LT(dates.at(1).second - dates.at(1).first, kMinuteNs);
  }
}

TEST_F(UploadTest, WindowsThatWaitedThroughAWrongClockAllArriveWithSaneDates) {
  const auto in_1970 =
      -std::chrono::seconds(platform::UnixNs() / 1'000'000'000 - 3600);
  for (const std::chrono::seconds error :
       {std::chrono::seconds(hours(30 * 24)), in_1970}) {
    for (const int wrong_window : {0, 1}) {
      inferences = 0;
      dates.clear();
      clock_.SetWallClockError(wrong_window == 0 ? error : hours(0));
      Start(kOpscopeConsentUnknown);
      for (int window = 0; window < 3; ++window) {
        clock_.SetWallClockError(window == wrong_window ? error : hours(0));
        InferAndFlush(100);
      }
      client_->SetConsent(kOpscopeConsentGiven);
      client_->Flush(60'000);
      EXPECT_EQ(inferences, 300U) << error.count() << " " << wrong_window;
      EXPECT_EQ(CountStrangeDates() + losses, 0U);
    }
  }
}

TEST_F(UploadTest, AWindowSpansASuspendAndOldOnesStillExpire) {
  Start(kOpscopeConsentUnknown);
  InferAndFlush(1);
  clock_.Suspend(hours(8 * 24));
  client_->SetConsent(kOpscopeConsentGiven);
  InferAndFlush(100);
  EXPECT_EQ(inferences, 100U);
  EXPECT_EQ(losses, 1U);
  EXPECT_EQ((dates.at(0).second - dates.at(0).first) / kMinuteNs, 8U * 24 * 60);
}

}  // namespace
}  // namespace opscope::test
