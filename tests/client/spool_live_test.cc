#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <thread>

#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/file_faults.h"
#include "opscope/tests/support/harness.h"

namespace opscope::test {
namespace {

namespace fs = std::filesystem;
using Losses = std::map<std::string, uint64_t>;

class SpoolTest : public ::testing::Test, public ClientFixture {
 protected:
  // One launch, with one inference in each window.
  void Launch(
      const ClientOptions& options, int windows,
      const std::function<void()>& after_each = [] {}) {
    Client client(folder, options);
    Monitor monitor = client.CreateMonitor("three");
    Interpreter interpreter("three", monitor.get());
    for (int i = 0; i < windows; ++i) {
      interpreter.Run();
      client.Flush(60'000);
      after_each();
    }
  }

  Losses SpooledLosses() const {
    Losses found;
    const report::ReportT sum = Spooled();
    for (const auto& loss : sum.window->losses)
      found[loss->reason] = loss->count;
    return found;
  }

  template <typename T>
  static T& Shared() {
    return *new (mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0)) T(0);
  }
};

TEST_F(SpoolTest, TheCapHoldsAndKeptPlusLostIsAll) {
  ClientOptions options = Options(kOpscopeConsentUnknown);
  options.SetSpoolLimits(30'000, 1000);
  Launch(options, 100, [&] {
    uintmax_t bytes = 0;
    for (const fs::path& path : Windows()) bytes += fs::file_size(path);
    EXPECT_LE(bytes, 30'000U);
  });
  EXPECT_GT(SpooledInferences(), 2U);
  EXPECT_EQ(SpooledLosses(),
            (Losses{{"spool_full", 100 - SpooledInferences()}}));
}

TEST_F(SpoolTest, OldWindowsExpire) {
  Launch(Options(kOpscopeConsentUnknown), 2);
  fs::rename(Windows().at(0), folder / "window-1000-1-0.opscope");
  Launch(Options(kOpscopeConsentUnknown), 1);
  EXPECT_EQ(SpooledInferences(), 2U);
  EXPECT_EQ(SpooledLosses(), (Losses{{"expired", 1}}));
}

TEST_F(SpoolTest, DamagedFilesAreNeverSentAndBlockNothing) {
  Launch(Options(kOpscopeConsentUnknown), 5);
  const std::vector<fs::path> paths = Windows();
  fs::resize_file(paths[0], 0);
  fs::resize_file(paths[1], fs::file_size(paths[1]) - 1);
  std::fstream(paths[3]).seekp(200) << "damage";
  fs::create_directory(folder / "window-5-5-0.opscope");
  Launch(Options(kOpscopeConsentGiven), 2);
  EXPECT_EQ(inferences, 4U);
  EXPECT_EQ(losses, 1U);
}

TEST_F(SpoolTest, AKillLosesOnlyTheOpenWindow) {
  auto& closed = Shared<std::atomic<uint64_t>>();
  constexpr int kKills = 20;
  Runtime();
  for (int round = 0; round < kKills; ++round) {
    const uint64_t before = closed;
    const int child = StartChild([&] {
      Launch(Options(kOpscopeConsentUnknown), 1000, [&] { ++closed; });
    });
    while (closed == before) std::this_thread::yield();
    usleep(round * 137);
    kill(child, SIGKILL);
    WaitFor(child);
  }
  const uint64_t kept = SpooledInferences();
  EXPECT_GE(kept, closed);
  EXPECT_LE(kept, closed + kKills);
  Launch(Options(kOpscopeConsentGiven), 1);
  EXPECT_EQ(inferences, kept + 1);
  EXPECT_EQ(losses, 0U);
}

TEST_F(SpoolTest, AKillInAnUploadLeavesTheWindow) {
  WaitFor(StartChild([&] {
    on_request = [](OpscopeResponse*) { raise(SIGKILL); };
    Launch(Options(kOpscopeConsentGiven), 1);
  }));
  Launch(Options(kOpscopeConsentGiven), 1);
  EXPECT_EQ(inferences, 2U);
}

TEST_F(SpoolTest, ProcessesThatShareItSendEachWindowOnce) {
  auto& sent = Shared<std::atomic<uint64_t>>();
  std::vector<int> children(4);
  for (int& child : children) {
    child = StartChild([&] {
      on_request = [](OpscopeResponse*) { usleep(500); };
      Launch(Options(kOpscopeConsentGiven), 50);
      sent += inferences;
    });
  }
  for (const int child : children) EXPECT_EQ(WaitFor(child), 0);
  EXPECT_EQ(sent + SpooledInferences(), 200U);
}

TEST_F(SpoolTest, AFullDiskDropsAndCountsAndInferenceGoesOn) {
  for (const int error : {ENOSPC, EROFS}) {
    fs::remove_all(folder);
    std::optional<FileFaults> faults(std::in_place, 1, /*persist=*/true, error);
    Client client(folder, Options(kOpscopeConsentUnknown));
    Monitor monitor = client.CreateMonitor("three");
    Interpreter interpreter("three", monitor.get());
    for (int window = 0; window < 3; ++window) {
      interpreter.Run();
      EXPECT_EQ(client.Flush(0), kOpscopeIoError);
    }
    EXPECT_THAT(OpscopeLastError(), ::testing::HasSubstr(std::strerror(error)));
    faults.reset();
    interpreter.Run();
    EXPECT_EQ(client.Flush(0), kOpscopeOk);
    EXPECT_EQ(SpooledLosses(),
              (Losses{{"no_breadcrumb", 3}, {"write_failed", 3}}));
  }
}

TEST_F(SpoolTest, ItsMissingParentsAreMadeAndTheAppCanAskWhatFails) {
  Client client(folder / "cache/opscope", Options(kOpscopeConsentUnknown));
  Monitor monitor = client.CreateMonitor("three");
  Interpreter interpreter("three", monitor.get());
  EXPECT_EQ(client.Check(), kOpscopeOk);
  fs::remove_all(folder);
  std::ofstream(folder) << "a file is in the way";
  EXPECT_EQ(Client(folder / "other").Check(), kOpscopeIoError);
  interpreter.Run();
  client.Flush(0);
  EXPECT_EQ(client.Check(), kOpscopeIoError);
  EXPECT_THAT(OpscopeLastError(),
              ::testing::HasSubstr("cache/opscope: Not a directory"));
  fs::remove(folder);
  interpreter.Run();
  client.Flush(0);
  EXPECT_EQ(client.Check(), kOpscopeOk);
  EXPECT_FALSE(fs::is_empty(folder / "cache/opscope"));
}

TEST_F(SpoolTest, EachFileOperationFailsInTurn) {
  constexpr uint64_t kWindows = 3;
  Runtime();
  for (const bool persist : {false, true}) {
    uint64_t fail_at = 1;
    for (bool fired = true; fired; ++fail_at) {
      fs::remove_all(folder);
      inferences = 0;
      uint64_t dropped = 0;
      std::optional<FileFaults> faults(std::in_place, fail_at, persist, EIO);
      Client client(folder, Options(kOpscopeConsentGiven));
      Monitor monitor = client.CreateMonitor("three");
      Interpreter interpreter("three", monitor.get());
      for (uint64_t window = 0; window < kWindows; ++window) {
        interpreter.Run();
        dropped += client.Flush(60'000) == kOpscopeIoError ? 1 : 0;
      }
      fired = faults->has_fired();
      faults.reset();
      // What was sent and could not be removed is in both.
      const uint64_t safe = inferences + SpooledInferences();
      EXPECT_GE(safe + dropped, kWindows) << fail_at;
      EXPECT_LE(inferences + dropped, kWindows) << fail_at;
      EXPECT_LE(dropped, persist ? kWindows : 1) << fail_at;
    }
    EXPECT_GT(fail_at, 40U);
  }
}

}  // namespace
}  // namespace opscope::test
