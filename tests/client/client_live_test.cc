#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "opscope/tests/support/allocations.h"
#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
namespace fs = std::filesystem;

class ClientTest : public ::testing::Test, public ClientFixture {};

TEST_F(ClientTest, WithoutConsentWindowsStayUntilItIsGiven) {
  Client client(folder, Options(kOpscopeConsentUnknown));
  Monitor monitor = client.CreateMonitor("three");
  Interpreter("three", monitor.get()).Run(5);
  EXPECT_EQ(client.Flush(1000), kOpscopeOk);
  client.Poll();
  EXPECT_EQ(requests, 0U);
  EXPECT_EQ(SpooledInferences(), 5U);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(Windows().at(0)).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  client.SetConsent(kOpscopeConsentGiven);
  client.Poll();
  EXPECT_EQ(inferences, 5U);
  EXPECT_TRUE(Windows().empty());
}

TEST_F(ClientTest, DeletedMonitorsAreFreedAndTheirInferencesKept) {
  Client client(folder, Options(kOpscopeConsentUnknown));
  int64_t before = 0;
  for (int request = 0; request < 110; ++request) {
    if (request == 10) before = HeapBytes();
    Monitor monitor = client.CreateMonitor("three");
    Interpreter("three", monitor.get()).Run(2);
  }
  EXPECT_LT(HeapBytes() - before, 64 << 10);  // Less than one monitor.
  EXPECT_TRUE(Windows().empty());
  client.Flush(0);
  EXPECT_EQ(Windows().size(), 1U);
  EXPECT_EQ(SpooledInferences(), 220U);
}

TEST_F(ClientTest, ManyDeletedMonitorsThatDifferCloseTheWindowEarly) {
  Client client(folder, Options(kOpscopeConsentUnknown));
  for (int request = 0; request < 40; ++request) {
    client.Poll();
    Monitor monitor = client.CreateMonitor(std::to_string(request));
    Interpreter("three", monitor.get()).Run(1);
  }
  EXPECT_EQ(Windows().size(), 2U);
  client.Flush(0);
  EXPECT_EQ(SpooledInferences(), 40U);
}

TEST_F(ClientTest, WhatADeletedMonitorMeasuredDoesNotOutliveAWithdrawal) {
  Client client(folder, Options(kOpscopeConsentUnknown));
  Interpreter("three", client.CreateMonitor("three").get()).Run(1);
  client.Poll();
  client.SetConsent(kOpscopeConsentWithdrawn);
  client.SetConsent(kOpscopeConsentGiven);
  Interpreter("three", client.CreateMonitor("three").get()).Run(2);
  client.Poll();
  client.Flush(10'000);
  EXPECT_EQ(inferences, 2U);
}

TEST_F(ClientTest, VersionsOfAModelStayApart) {
  Client client(folder, Options(kOpscopeConsentUnknown));
  for (const char* version : {"1", "2", "1"}) {
    MonitorOptions options;
    options.SetModelVersion(version);
    Interpreter("three",
                client.CreateMonitor("three", std::move(options)).get())
        .Run(3);
  }
  client.Flush(0);
  const report::ReportT spooled = Spooled();
  ASSERT_EQ(spooled.models.size(), 2U);
  EXPECT_EQ(spooled.models[0]->version, "1");
  EXPECT_EQ(spooled.models[0]->plans.at(0)->inferences, 6U);
  EXPECT_EQ(spooled.models[1]->version, "2");
}

TEST_F(ClientTest, WithdrawalErasesOurFilesAndWhatIsMeasuredMeanwhile) {
  Client client(folder, Options(kOpscopeConsentUnknown));
  Monitor monitor = client.CreateMonitor("three");
  Interpreter interpreter("three", monitor.get());
  std::ofstream(folder / "the app's own.opscope") << "stays";
  interpreter.Run(1);
  client.Flush(0);
  interpreter.Run(2);
  client.SetConsent(kOpscopeConsentWithdrawn);
  interpreter.Run(4);
  client.Flush(1000);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  interpreter.Run(8);
  client.SetConsent(kOpscopeConsentGiven);
  interpreter.Run(16);
  client.Flush(10'000);
  EXPECT_EQ(inferences, 16U);
  EXPECT_EQ(Snapshot(monitor)->inferences, 31U);
}

TEST_F(ClientTest, TheKillSwitchTurnsMonitorsOff) {
  Client client(folder, Options(kOpscopeConsentGiven));
  Monitor monitor = client.CreateMonitor("three");
  Interpreter interpreter("three", monitor.get());
  client.SetEnabled(false);
  interpreter.Run(3);
  client.Flush(1000);
  EXPECT_TRUE(fs::is_empty(folder));
  EXPECT_EQ(requests + Snapshot(monitor)->inferences, 0U);
  client.SetEnabled(true);
  interpreter.Run(4);
  client.Flush(10'000);
  EXPECT_EQ(inferences, 4U);
}

TEST_F(ClientTest, AShareOfLaunchesIsSampled) {
  Runtime();
  for (int launch = 0; launch < 200; ++launch) {
    WaitFor(StartChild([&] {
      ClientOptions options = Options(kOpscopeConsentUnknown);
      options.SetSampleRate(0.25);
      Client client(folder, options);
      Monitor monitor = client.CreateMonitor("three");
      Interpreter("three", monitor.get()).Run();
    }));
  }
  EXPECT_NEAR(SpooledInferences(), 50, 32);  // Five standard deviations.
}

TEST_F(ClientTest, TheAppAndTheClientEachGetEverythingInAnyOrderOfDeletion) {
  auto client =
      std::make_unique<Client>(folder, Options(kOpscopeConsentUnknown));
  Monitor kept = client->CreateMonitor("kept");
  Interpreter interpreter("three", kept.get());
  interpreter.Run(5);
  EXPECT_EQ(Snapshot(kept, Reset::kYes)->inferences, 5U);
  interpreter.Run(2);
  client->Flush(0);
  {
    Monitor brief = client->CreateMonitor("brief");
    Interpreter("three", brief.get()).Run(10);
  }
  {
    const AllocationWatch watch;
    interpreter.Run(100);
    EXPECT_EQ(watch.count(), 0U);
  }
  client.reset();
  interpreter.Run();
  EXPECT_EQ(SpooledInferences(), 117U);
  EXPECT_EQ(Snapshot(kept)->inferences, 103U);
}

TEST_F(ClientTest, AMonitorThatOutlivesItsClientMayEndInAnothersPipeline) {
  Client second(folder, Options(kOpscopeConsentUnknown));
  {
    Monitor monitor = Client(folder / "first").CreateMonitor("three");
    Pipeline pipeline = second.CreatePipeline("app");
    pipeline.AddMonitor(monitor);
    const ScopedWork work(pipeline.AddStage("detect"), 1);
  }
  EXPECT_EQ(second.Flush(0), kOpscopeOk);
  EXPECT_EQ(Spooled().pipelines.size(), 1U);
}

TEST_F(ClientTest, ItsOwnThreadClosesAndSendsWindows) {
  ClientOptions options = Options(kOpscopeConsentGiven);
  options.SetOwnThread(true);
  options.SetInterval(10);
  Client client(folder, options);
  Monitor monitor = client.CreateMonitor("three");
  Interpreter interpreter("three", monitor.get());
  for (uint64_t round = 1; round <= 5; ++round) {
    interpreter.Run(1000);
    while (inferences < round * 1000) std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(inferences, 5000U);
}

TEST_F(ClientTest, AFlushEndsAtItsDeadlineAndDeletionCancelsTheRequest) {
  on_request = [](OpscopeResponse* response) {
    while (OpscopeResponseIsCancelled(response) == 0)
      std::this_thread::sleep_for(1ms);
    OpscopeResponseSetError(response, "cancelled");
  };
  {
    ClientOptions options = Options(kOpscopeConsentGiven);
    options.SetOwnThread(true);
    Client client(folder, options);
    Monitor monitor = client.CreateMonitor("three");
    Interpreter("three", monitor.get()).Run(3);
    EXPECT_EQ(client.Flush(50), kOpscopeUnavailable);
  }
  EXPECT_EQ(SpooledInferences(), 3U);
}

TEST_F(ClientTest, AChildOfForkNeitherHangsNorSendsItsParentsData) {
  ClientOptions options = Options(kOpscopeConsentGiven);
  options.SetOwnThread(true);
  options.SetInterval(10);
  auto client = std::make_unique<Client>(folder, options);
  Monitor monitor = client->CreateMonitor("three");
  Interpreter interpreter("three", monitor.get());
  for (int i = 0; i < 50; ++i) {
    interpreter.Run();
    const int status = WaitFor(StartChild([&] {
      const uint64_t before = requests;
      interpreter.Run(100);
      const bool refused = client->Flush(1000) == kOpscopeFailedPrecondition;
      client->Poll();
      client.reset();
      if (!refused || requests != before || monitor.Report().empty()) _exit(1);
    }));
    ASSERT_EQ(status, 0);
  }
  EXPECT_EQ(client->Flush(60'000), kOpscopeOk);
  EXPECT_EQ(inferences, 50U);
}

// From here on, the system kills the process if it starts a thread or opens a
// socket.
void ForbidThreadsAndSockets() {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 4, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 3, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socketpair, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const sock_fprog program = {std::size(rules), rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    _exit(1);
}

TEST_F(ClientTest, AMonitorWithoutAClientStartsNoThreadAndOpensNoSocket) {
  const auto run = [&](bool with_client) {
    return WaitFor(StartChild([&] {
      setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://collector.invalid", 1);
      ForbidThreadsAndSockets();
      if (with_client) const Client client(folder);
      Monitor monitor("three");
      Pipeline pipeline("app");
      const ScopedWork work(pipeline.AddStage("detect"), 1);
      Interpreter("three", monitor.get()).Run(10);
      if (monitor.Report().empty() || pipeline.Report().empty()) _exit(1);
    }));
  };
  EXPECT_EQ(run(/*with_client=*/false), 0);
  EXPECT_EQ(WTERMSIG(run(/*with_client=*/true)), SIGSYS);
}

}  // namespace
}  // namespace opscope::test
