// Threads that make, use and drop clients, monitors and pipelines at random,
// and fork and change consent meanwhile. The seed fixes each thread's choices;
// the scheduler does the rest. It fails if anything hangs, if a request starts
// after a withdrawal, if a crash is reported, or if an inference is lost or
// repeated.
//
// usage: interleavings MODEL FOLDER SEED [STEPS]

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "opscope/cc/client.h"
#include "opscope/cc/delegate.h"
#include "opscope/report/read.h"
#include "tensorflow/lite/c/c_api.h"

namespace opscope {
namespace {

constexpr int kThreads = 4;
constexpr int kDefaultSteps = 600;
// The monitor whose every inference is accounted for.
constexpr char kCounted[] = "counted";

void Require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

uint64_t CountedIn(const report::ReportT& report) {
  uint64_t inferences = 0;
  for (const auto& model : report.models) {
    for (const auto& plan : model->plans)
      inferences += model->name == kCounted ? plan->inferences : 0;
  }
  return inferences;
}

uint64_t CountedIn(const std::string& bytes) {
  report::ReportT report;
  std::string error;
  Require(report::Parse(bytes, report, error), "a report is whole");
  return CountedIn(report);
}

// A client, with a server that fails now and then.
class WatchedClient {
 public:
  WatchedClient(const std::string& folder, bool has_thread) {
    ClientOptions options;
    options.SetInterval(10);
    options.SetOwnThread(has_thread);
    options.SetEndpoint("http://collector.invalid");
    options.SetTransport(Answer, this);
    client_.emplace(folder, options);
    Require(client_->crashes().empty(), "no crash is reported");
  }

  Client* operator->() { return &*client_; }

  void SetConsent(OpscopeConsent consent) {
    const std::lock_guard lock(consent_mutex_);
    if (consent == kOpscopeConsentGiven) may_send_ = true;
    if (client_->SetConsent(consent) == kOpscopeOk)
      may_send_ = consent == kOpscopeConsentGiven;
  }

 private:
  static void Answer(void* data, const OpscopeRequest* /*request*/,
                     OpscopeResponse* response) {
    constexpr std::array<int32_t, 7> kStatuses = {200, 200, 503, 200,
                                                  404, 500, 0};
    auto& self = *static_cast<WatchedClient*>(data);
    Require(self.may_send_, "no request starts without consent");
    std::this_thread::sleep_for(std::chrono::microseconds(300));
    OpscopeResponseSetStatus(response,
                             kStatuses[self.requests_++ % kStatuses.size()]);
  }

  std::mutex consent_mutex_;
  std::atomic<bool> may_send_{false};
  std::atomic<size_t> requests_{0};
  std::optional<Client> client_;
};

// Objects that any thread may replace. The last user of one destroys it.
template <typename T>
class Shelf {
 public:
  std::shared_ptr<T> Get(uint32_t choice) {
    const std::lock_guard lock(mutex_);
    return places_[choice % places_.size()];
  }
  void Put(uint32_t choice, std::shared_ptr<T> object) {
    const std::lock_guard lock(mutex_);
    places_[choice % places_.size()].swap(object);
  }

 private:
  std::mutex mutex_;
  std::array<std::shared_ptr<T>, 3> places_;
};

class MonitoredInterpreter {
 public:
  MonitoredInterpreter(const TfLiteModel* model, Monitor& monitor,
                       bool as_delegate) {
    TfLiteInterpreterOptions* options = nullptr;
    if (as_delegate) {
      options = TfLiteInterpreterOptionsCreate();
      delegate_.reset(OpscopeDelegateCreate(monitor.get(), TfLiteVersion()));
      TfLiteInterpreterOptionsAddDelegate(options, delegate_.get());
    } else {
      options = monitor.CreateInterpreterOptions(&attachment_);
    }
    const ScopedPhase phase(monitor, kOpscopePhaseCreation);
    interpreter_.reset(TfLiteInterpreterCreate(model, options));
    TfLiteInterpreterOptionsDelete(options);
    TfLiteInterpreterAllocateTensors(interpreter_.get());
  }

  void Run(uint32_t inferences) {
    while (inferences-- > 0)
      Require(TfLiteInterpreterInvoke(interpreter_.get()) == kTfLiteOk,
              "inferences succeed");
  }

 private:
  Attachment attachment_;
  Delegate delegate_;
  internal::Handle<TfLiteInterpreter, TfLiteInterpreterDelete> interpreter_;
};

class World {
 public:
  World(const TfLiteModel* model, const std::string& folder)
      : model_(model),
        folder_(folder),
        keeper_(folder + "/kept", /*has_thread=*/true),
        counted_(keeper_->CreateMonitor(kCounted)) {
    // The runtime's own first-use set-up is not safe beside a fork.
    MonitoredInterpreter(model_, counted_, /*as_delegate=*/true).Run(1);
    ++ran_;
  }

  void Step(std::mt19937& random) {
    const auto client = clients_.Get(random());
    const auto monitor = monitors_.Get(random());
    const auto pipeline = pipelines_.Get(random());
    const uint32_t choice = random();
    switch (random() % 12) {
      case 0:
        return clients_.Put(random(), std::make_shared<WatchedClient>(
                                          folder_ + "/spool", choice % 3 != 0));
      case 1:
        return monitors_.Put(random(),
                             choice % 4 == 0 ? nullptr : MakeMonitor(client));
      case 2:
        return pipelines_.Put(
            random(), choice % 4 == 0 ? nullptr : MakePipeline(client, choice));
      case 3:
        if (pipeline)
          pipeline->AddMonitor(monitor && choice % 2 == 0 ? *monitor
                                                          : counted_);
        return;
      case 4:
      case 5:
        return Infer(monitor.get(), pipeline.get(), choice);
      case 6:
      case 7:
        return TakeReports(monitor.get(), pipeline.get(), choice);
      case 8:
        if (client)
          client->SetConsent(choice % 2 == 0
                                 ? kOpscopeConsentGiven
                                 : static_cast<OpscopeConsent>(choice % 3));
        return;
      case 9:
      case 10:
        return Drive(client.get(), choice);
      default:
        return Fork(client.get(), monitor.get(), pipeline.get(), choice);
    }
  }

  void CheckCounts() {
    Require(reported_ + CountedIn(counted_.Report()) == ran_,
            "the app's reports hold each inference once");
    keeper_->Close();
    uint64_t spooled = 0;
    for (const auto& file :
         std::filesystem::directory_iterator(folder_ + "/kept")) {
      report::ReportT window;
      std::string error;
      Require(report::ReadReport(file.path(), window, error),
              "the spool holds only windows");
      spooled += CountedIn(window);
    }
    Require(spooled == ran_, "the spool holds each inference once");
  }

 private:
  static std::shared_ptr<Monitor> MakeMonitor(
      const std::shared_ptr<WatchedClient>& client) {
    return std::make_shared<Monitor>(client ? (*client)->CreateMonitor("other")
                                            : Monitor("other"));
  }

  std::shared_ptr<Pipeline> MakePipeline(
      const std::shared_ptr<WatchedClient>& client, uint32_t choice) {
    PipelineOptions options;
    options.SetEventCapacity(500);
    if (choice % 3 == 0) {
      options.SetTraceFolder(folder_ + "/trace");
      options.SetRotation(5, 2, 2);
    }
    return std::make_shared<Pipeline>(
        client ? (*client)->CreatePipeline("app", std::move(options))
               : Pipeline("app", options));
  }

  void Infer(Monitor* other, Pipeline* pipeline, uint32_t choice) {
    const bool is_counted = other == nullptr || choice % 3 == 0;
    Monitor& monitor = is_counted ? counted_ : *other;
    monitor.SetTag("state", choice % 5 == 0 ? "front" : "back");
    MonitoredInterpreter interpreter(model_, monitor, choice % 2 == 0);
    const ScopedWork work(
        pipeline != nullptr ? pipeline->AddStage("infer") : Stage(), choice);
    interpreter.Run(choice % 50);
    if (is_counted) ran_ += choice % 50;
  }

  void TakeReports(Monitor* monitor, Pipeline* pipeline, uint32_t choice) {
    const Reset reset = choice % 2 == 0 ? Reset::kYes : Reset::kNo;
    uint64_t taken = CountedIn(counted_.Report(reset));
    if (pipeline != nullptr) taken += CountedIn(pipeline->Report(reset));
    if (monitor != nullptr)
      monitor->WriteReport(folder_ + "/other.opscope", reset);
    if (reset == Reset::kYes) reported_ += taken;
  }

  void Drive(WatchedClient* client, uint32_t choice) {
    if (client == nullptr || choice % 7 == 0) {
      keeper_->Flush(0);
    } else if (choice % 23 == 0) {
      (*client)->Close();
    } else if (choice % 3 == 0) {
      (*client)->SetEnabled(choice % 4 != 0);
    } else {
      (*client)->Flush(2);
      (*client)->Poll();
      (*client)->Check();
    }
  }

  void Fork(WatchedClient* client, Monitor* monitor, Pipeline* pipeline,
            uint32_t choice) {
    MonitoredInterpreter interpreter(model_, counted_, choice % 2 == 0);
    const pid_t child = fork();
    if (child != 0) {
      int status = -1;
      waitpid(child, &status, 0);
      return Require(status == 0, "a child ends well");
    }
    alarm(60);
    interpreter.Run(3);
    counted_.SetTag("state", "child");
    Require(CountedIn(counted_.Report()) == 3,
            "a child starts with no statistics");
    if (monitor != nullptr) CountedIn(monitor->Report(Reset::kYes));
    if (pipeline != nullptr) {
      pipeline->AddStage("in the child");
      pipeline->AddMonitor(counted_);
      Require(CountedIn(pipeline->Report()) == 3, "so does its pipeline");
    }
    Require(
        client == nullptr || (*client)->Flush(1) == kOpscopeFailedPrecondition,
        "its parent's client does nothing");
    WatchedClient own(folder_ + "/spool", /*has_thread=*/false);
    own->CreateMonitor("child");
    own->Close();
    std::_Exit(0);
  }

  const TfLiteModel* const model_;
  const std::string folder_;
  WatchedClient keeper_;
  Monitor counted_;
  std::atomic<uint64_t> ran_{0};
  std::atomic<uint64_t> reported_{0};
  Shelf<WatchedClient> clients_;
  Shelf<Monitor> monitors_;
  Shelf<Pipeline> pipelines_;
};

}  // namespace
}  // namespace opscope

int main(int argc, char** argv) {
  TfLiteModel* model = argc >= 4 ? TfLiteModelCreateFromFile(argv[1]) : nullptr;
  if (model == nullptr) return 2;
  const auto seed = static_cast<uint32_t>(std::strtoul(argv[3], nullptr, 10));
  const int64_t steps =
      argc > 4 ? std::strtoll(argv[4], nullptr, 10) : opscope::kDefaultSteps;
  const std::string folder = std::string(argv[2]) + "/world";
  std::error_code absent;
  std::filesystem::remove_all(folder, absent);
  {
    opscope::World world(model, folder);
    std::vector<std::thread> threads(opscope::kThreads);
    for (uint32_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::thread([&, i] {
        std::mt19937 random(seed * opscope::kThreads + i);
        for (int64_t step = 0; step < steps; ++step) world.Step(random);
      });
    }
    for (std::thread& thread : threads) thread.join();
    world.CheckCounts();
  }
  TfLiteModelDelete(model);
  return 0;
}
