// A process that exits in the middle of things.

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "opscope/platform/mutex.h"
#include "opscope/tests/support/client_fixture.h"
#include "opscope/tests/support/harness.h"
#include "opscope/tests/support/scripted_delegate.h"

namespace opscope::test {
namespace {

class ExitTest : public ::testing::Test, public ClientFixture {
 protected:
  // Runs `main` in a child, which must exit. Objects that it makes with
  // `Forever` are never destroyed.
  static int StatusOf(const std::function<void()>& main) {
    std::fflush(nullptr);
    return WaitFor(StartChild([&] {
      // The last of the child's own handlers: it lets other threads run into
      // whatever has been freed, and leaves out those of the test program.
      std::atexit([] {
        usleep(30'000);
        _exit(0);
      });
      main();
      _exit(1);
    }));
  }

  template <typename T, typename... Arguments>
  static T& Forever(Arguments&&... arguments) {
    return *new T(std::forward<Arguments>(arguments)...);
  }

  static void RepeatForever(std::function<void()> step) {
    auto& has_run = Forever<std::atomic<bool>>(false);
    std::thread([&has_run, step = std::move(step)] {
      for (;; has_run = true) step();
    }).detach();
    while (!has_run) usleep(1000);
  }
};

TEST_F(ExitTest, InAFirstInferenceOrSetUpIsNoCrashAndKeepsTheOpenWindow) {
  EXPECT_EQ(StatusOf([&] {
              auto& client =
                  Forever<Client>(folder, Options(kOpscopeConsentUnknown));
              auto& monitor = Forever<Monitor>(client.CreateMonitor("three"));
              Interpreter("three", monitor.get()).Run(7);
              RepeatForever([&] { Interpreter("three", monitor.get()).Run(); });
              RepeatForever([&] {
                const ScopedPhase phase(monitor, kOpscopePhaseCreation);
              });
              ScriptedDelegate delegate({1});
              delegate.on_invoke = [](TfLiteContext*) -> TfLiteStatus {
                std::exit(0);
              };
              Interpreter("three", monitor.get(), {delegate.get()}).Run();
            }),
            0);
  EXPECT_GT(SpooledInferences(), 7U);
  EXPECT_TRUE(Client(folder).crashes().empty());
}

TEST_F(ExitTest, GlobalsStayUsableForOtherThreads) {
  struct Guest : Profiler {
    ~Guest() override { _exit(2); }
    uint32_t BeginEvent(const char*, EventType, int64_t, int64_t) override {
      return 0;
    }
    using Profiler::EndEvent;
    void EndEvent(uint32_t) override {}
  };
  EXPECT_EQ(StatusOf([&] {
              static Client client(folder, Options(kOpscopeConsentUnknown));
              static Monitor monitor = client.CreateMonitor("chain");
              static Pipeline pipeline("app");
              static const Delegate delegate = AsDelegate(monitor);
              monitor.AddProfiler(std::make_unique<Guest>());
              auto& by_struct = Forever<Interpreter>("chain", monitor.get());
              auto& by_delegate = Forever<Interpreter>(
                  "chain", nullptr, std::vector{delegate.get()});
              RepeatForever([&, stage = pipeline.AddStage("infer")] {
                const ScopedWork work(stage, 1);
                by_struct.Run();
                by_delegate.Run();
              });
              RepeatForever(
                  [handle = client.get()] { OpscopeClientFlush(handle, 0); });
              std::exit(0);
            }),
            0);
}

TEST_F(ExitTest, SoDoesAGlobalThatWarmsItsModelUpInItsConstructor) {
  struct Detector {
    Detector() { interpreter.Run(5); }
    ~Detector() {
      if (OpscopeIsExiting() == 0) _exit(2);
    }
    Monitor monitor{"chain"};
    Interpreter& interpreter = Forever<Interpreter>("chain", monitor.get());
  };
  EXPECT_EQ(StatusOf([] {
              static Detector detector;
              RepeatForever([] { detector.interpreter.Run(); });
              std::exit(0);
            }),
            0);
}

TEST_F(ExitTest, TheAppsTransportIsToldAndWaitedFor) {
  EXPECT_EQ(StatusOf([&] {
              static std::atomic<bool> has_returned{false};
              std::atexit([] {
                if (!has_returned) _exit(2);
              });
              on_request = [](OpscopeResponse* response) {
                while (OpscopeResponseIsCancelled(response) == 0) usleep(1000);
                usleep(700'000);
                OpscopeResponseSetError(response, "cancelled");
                has_returned = true;
              };
              ClientOptions options = Options(kOpscopeConsentGiven);
              options.SetOwnThread(true);
              auto& client = Forever<Client>(folder, options);
              Monitor monitor = client.CreateMonitor("three");
              Interpreter("three", monitor.get()).Run(3);
              while (requests == 0) client.Flush(1);
              std::exit(0);
            }),
            0);
  EXPECT_EQ(SpooledInferences(), 3U);
}

TEST_F(ExitTest, AGlobalsDestructorCanStillFlush) {
  EXPECT_EQ(
      StatusOf([&] {
        static ExitTest* const test = this;
        static Client* client = nullptr;
        std::atexit([] {
          if (client->Flush(60'000) != kOpscopeOk || test->inferences != 3)
            _exit(2);
        });
        ClientOptions options = Options(kOpscopeConsentGiven);
        options.SetOwnThread(true);
        client = &Forever<Client>(folder, options);
        Monitor monitor = client->CreateMonitor("three");
        Interpreter("three", monitor.get()).Run(3);
        std::exit(0);
      }),
      0);
}

TEST_F(ExitTest, FromASignalHandlerThatInterruptsAReportDoesNotHang) {
  EXPECT_EQ(StatusOf([&] {
              auto& client =
                  Forever<Client>(folder, Options(kOpscopeConsentUnknown));
              Monitor monitor = client.CreateMonitor("three");
              // Opening a pipe that nobody reads blocks, with the monitor's
              // lock held.
              const std::string pipe = folder / "pipe";
              mkfifo(pipe.c_str(), S_IRWXU);
              // NOLINTNEXTLINE(bugprone-signal-handler): apps do this.
              signal(SIGALRM, [](int) {
                if (!platform::Mutex::IsAnyHeldByThisThread()) return;
                signal(SIGALRM, SIG_DFL);
                ualarm(0, 0);
                std::exit(0);
              });
              ualarm(200'000, 200'000);
              monitor.WriteReport(pipe);
            }),
            0);
}

}  // namespace
}  // namespace opscope::test
