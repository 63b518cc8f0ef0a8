// Interpreters, readers, stages, a client and their shutdown, all at once. It
// is for ThreadSanitizer, and also checks that no inference goes missing.
//
// usage: races MODEL EMPTY_FOLDER

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "opscope/cc/client.h"
#include "opscope/cc/delegate.h"
#include "opscope/report/read.h"
#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/c/c_api_experimental.h"

// They are in no header of the runtime's package.
extern "C" TfLiteDelegate* TfLiteXNNPackDelegateCreate(const void* options);
extern "C" void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate);

namespace opscope {
namespace {

constexpr int kRounds = 12;
constexpr int kWorkers = 4;
constexpr int kInterpretersPerWorker = 3;
constexpr int kInferences = 150;

void Accept(void* /*data*/, const OpscopeRequest* /*request*/,
            OpscopeResponse* response) {
  OpscopeResponseSetStatus(response, 200);
}

Client MakeClient(const std::string& folder) {
  ClientOptions options;
  options.SetInterval(10);
  options.SetEndpoint("http://collector.invalid");
  options.SetTransport(Accept);
  options.SetConsent(kOpscopeConsentGiven);
  return {folder, options};
}

PipelineOptions Tracing(const std::string& folder) {
  PipelineOptions options;
  options.SetEventCapacity(2000);  // So that the ring wraps.
  options.SetTraceFolder(folder);
  options.SetRotation(10, 2, 2);
  return options;
}

class Race {
 public:
  Race(const TfLiteModel* model, const std::string& folder)
      : model_(model),
        client_(MakeClient(folder + "/spool")),
        monitor_(client_->CreateMonitor("model")),
        pipeline_(
            client_->CreatePipeline("camera", Tracing(folder + "/trace"))) {
    pipeline_.AddMonitor(monitor_);
  }

  // Whether all inferences reached a report. The kill switch loses some.
  bool Run(bool uses_kill_switch) {
    std::vector<std::thread> others;
    Repeat(others, [&](int) { Count(monitor_.Report(Reset::kYes)); });
    Repeat(others, [&](int i) {
      Count(pipeline_.Report(Reset::kYes));
      monitor_.Report();
      i % 4 == 0 ? pipeline_.Pause() : pipeline_.Resume();
    });
    Repeat(others, [&](int i) {
      monitor_.SetLevel(static_cast<OpscopeLevel>(1 + i % 3));
      monitor_.SetTag("state", i % 2 == 0 ? "front" : "back");
      monitor_.SetThermalState(kOpscopeThermalLight);
      monitor_.SampleSystem();
      monitor_.GetPlacement();
    });
    others.emplace_back([&] { DriveAndDeleteTheClient(uses_kill_switch); });
    std::vector<std::thread> workers(kWorkers);
    for (int i = 0; i < kWorkers; ++i)
      workers[i] = std::thread([this, i] { Work(i); });
    for (std::thread& thread : workers) thread.join();
    is_done_ = true;
    for (std::thread& thread : others) thread.join();
    Count(monitor_.Report());
    return uses_kill_switch ? reported_ <= frames_ : reported_ == frames_;
  }

 private:
  void Repeat(std::vector<std::thread>& threads,
              std::function<void(int)> step) {
    threads.emplace_back([this, step = std::move(step)] {
      for (int i = 0; !is_done_; ++i) {
        step(i);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    });
  }

  void DriveAndDeleteTheClient(bool uses_kill_switch) {
    const int64_t half = kWorkers * kInterpretersPerWorker * kInferences / 2;
    for (int i = 0; frames_ < half; ++i) {
      client_->Flush(1);
      client_->SetConsent(static_cast<OpscopeConsent>(i % 3));
      if (uses_kill_switch) client_->SetEnabled(i % 4 != 0);
      client_->CreateMonitor("short-lived");
    }
    client_.reset();
  }

  void Work(int worker) {
    const Stage stage =
        pipeline_.AddStage("stage " + std::to_string(worker % 2));
    const Stream stream = pipeline_.AddStream("frames");
    for (int i = 0; i < kInterpretersPerWorker; ++i) {
      Attachment attachment;
      Delegate ours;
      TfLiteInterpreterOptions* options = nullptr;
      if (worker % 2 == 0) {
        options = monitor_.CreateInterpreterOptions(&attachment);
      } else {
        options = TfLiteInterpreterOptionsCreate();
        ours.reset(OpscopeDelegateCreate(monitor_.get(), TfLiteVersion()));
        TfLiteInterpreterOptionsAddDelegate(options, ours.get());
      }
      TfLiteDelegate* xnnpack = TfLiteXNNPackDelegateCreate(nullptr);
      if (i > 0) TfLiteInterpreterOptionsAddDelegate(options, xnnpack);
      TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model_, options);
      TfLiteInterpreterOptionsDelete(options);
      TfLiteInterpreterAllocateTensors(interpreter);
      for (int run = 0; run < kInferences; ++run) {
        const int64_t frame = ++frames_;
        std::optional<ScopedWork> work;
        if (run % 2 == 0) work.emplace(stage, frame);
        stream.Consume(frame - 1);
        {
          const ScopedCall call(monitor_);
          TfLiteInterpreterInvoke(interpreter);
        }
        stream.Emit(frame);
        {
          // All threads use these few ids, in turn and at once.
          const WorkToken shared(stage, -(frame % 3));
          shared.Enter();
          run % 2 == 0 ? stage.Drop(-(frame % 3), "late")
                       : pipeline_.Deliver(-(frame % 3));
        }
        run % 5 == 0 ? stage.Drop(frame, "late") : pipeline_.Deliver(frame);
      }
      TfLiteInterpreterDelete(interpreter);
      TfLiteXNNPackDelegateDelete(xnnpack);
    }
  }

  void Count(const std::string& bytes) {
    report::ReportT report;
    std::string error;
    if (!report::Parse(bytes, report, error)) {
      std::fprintf(stderr, "a report %s\n", error.c_str());
      std::abort();
    }
    for (const auto& model : report.models) {
      for (const auto& plan : model->plans)
        reported_ += static_cast<int64_t>(plan->inferences);
    }
  }

  const TfLiteModel* const model_;
  std::optional<Client> client_;
  Monitor monitor_;
  Pipeline pipeline_;
  std::atomic<bool> is_done_{false};
  std::atomic<int64_t> frames_{0};
  std::atomic<int64_t> reported_{0};
};

}  // namespace
}  // namespace opscope

int main(int argc, char** argv) {
  TfLiteModel* model = argc == 3 ? TfLiteModelCreateFromFile(argv[1]) : nullptr;
  if (model == nullptr) return 2;
  for (int round = 0; round < opscope::kRounds; ++round) {
    if (opscope::Race(model, argv[2]).Run(round % 3 == 2)) continue;
    std::fprintf(stderr, "round %d miscounted its inferences\n", round);
    return 1;
  }
  TfLiteModelDelete(model);
  return 0;
}
