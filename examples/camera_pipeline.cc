// Three stages on two threads: a camera prepares frames faster than a detector
// can take them, so a limiter drops some.
//
// usage: camera_pipeline MODEL.tflite OUT.opscope
//
// It prints its own account of the frames, to compare with `opscope report`.

#include <opscope/cc/pipeline.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "tensorflow/lite/c/c_api.h"

namespace {

using Clock = std::chrono::steady_clock;

constexpr int kFrames = 120;
constexpr int kMaxInFlight = 2;
constexpr std::chrono::milliseconds kFrameInterval(4);

struct Frame {
  int64_t id;
  Clock::time_point captured;
  std::vector<float> pixels;
};

class App {
 public:
  explicit App(const TfLiteModel* model) : model_(model) {
    pipeline_.AddMonitor(monitor_);
  }

  bool Run(const char* report_path) {
    TfLiteInterpreter* interpreter = OpenDetector();
    if (interpreter == nullptr) return false;
    const size_t floats =
        TfLiteTensorByteSize(TfLiteInterpreterGetInputTensor(interpreter, 0)) /
        sizeof(float);
    std::thread camera([&] { RunCamera(floats); });
    while (const std::optional<Frame> frame = TakeFrame()) {
      Detect(interpreter, *frame);
      Decode(interpreter, *frame);
    }
    camera.join();
    TfLiteInterpreterDelete(interpreter);
    std::printf("delivered %d\ndropped %d\nlatency_ns %lld\nfaces %d\n",
                delivered_, dropped_, static_cast<long long>(latency_.count()),
                faces_);  // NOLINT(google-runtime-int)
    return pipeline_.WriteReport(report_path) == kOpscopeOk;
  }

 private:
  TfLiteInterpreter* OpenDetector() {
    const opscope::ScopedWork work(detect_, opscope::ScopedWork::kOpen);
    TfLiteInterpreterOptions* options = monitor_.CreateInterpreterOptions();
    TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model_, options);
    TfLiteInterpreterOptionsDelete(options);
    if (interpreter != nullptr &&
        TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk)
      return interpreter;
    TfLiteInterpreterDelete(interpreter);
    return nullptr;
  }

  void RunCamera(size_t floats) {
    for (int64_t id = 0; id < kFrames; ++id) {
      std::this_thread::sleep_for(kFrameInterval);
      const opscope::ScopedWork work(prepare_, id);
      const Clock::time_point captured = Clock::now();
      const bool is_full = in_flight_ >= kMaxInFlight;
      prepare_.SetThrottled(is_full);
      if (is_full) {
        prepare_.Drop(id, "too many in flight");
        ++dropped_;
        continue;
      }
      ++in_flight_;
      Frame frame = {
          id, captured,
          std::vector<float>(floats, static_cast<float>(id) / kFrames)};
      images_.Emit(id);
      const std::lock_guard lock(mutex_);
      queue_.push_back(std::move(frame));
      images_.Queue(id, queue_.size());
      arrived_.notify_one();
    }
    const std::lock_guard lock(mutex_);
    is_done_ = true;
    arrived_.notify_one();
  }

  std::optional<Frame> TakeFrame() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return is_done_ || !queue_.empty(); });
    if (queue_.empty()) return std::nullopt;
    Frame frame = std::move(queue_.front());
    queue_.pop_front();
    images_.Queue(frame.id, queue_.size());
    return frame;
  }

  void Detect(TfLiteInterpreter* interpreter, const Frame& frame) {
    const opscope::ScopedWork work(detect_, frame.id);
    images_.Consume(frame.id);
    TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 0),
                               frame.pixels.data(),
                               frame.pixels.size() * sizeof(float));
    TfLiteInterpreterInvoke(interpreter);
    scores_.Emit(frame.id);
  }

  void Decode(TfLiteInterpreter* interpreter, const Frame& frame) {
    const opscope::ScopedWork work(decode_, frame.id);
    scores_.Consume(frame.id);
    const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(
        interpreter, TfLiteInterpreterGetOutputTensorCount(interpreter) - 1);
    const auto* scores = static_cast<const float*>(TfLiteTensorData(output));
    const size_t count = TfLiteTensorByteSize(output) / sizeof(float);
    faces_ += std::any_of(scores, scores + count,
                          [](float score) { return score > 0; });
    latency_ += Clock::now() - frame.captured;
    pipeline_.Deliver(frame.id);
    ++delivered_;
    --in_flight_;
  }

  const TfLiteModel* model_;
  opscope::Monitor monitor_{"face_detector"};
  opscope::Pipeline pipeline_{"camera"};
  const opscope::Stage prepare_ = pipeline_.AddStage("prepare");
  const opscope::Stage detect_ = pipeline_.AddStage("detect");
  const opscope::Stage decode_ = pipeline_.AddStage("decode");
  const opscope::Stream images_ = pipeline_.AddStream("images");
  const opscope::Stream scores_ = pipeline_.AddStream("scores");

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Frame> queue_;
  bool is_done_ = false;
  std::atomic<int> in_flight_{0};
  int delivered_ = 0;
  int dropped_ = 0;
  int faces_ = 0;
  std::chrono::nanoseconds latency_{0};
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: %s MODEL.tflite OUT.opscope\n", argv[0]);
    return 2;
  }
  TfLiteModel* model = TfLiteModelCreateFromFile(argv[1]);
  const bool ok = model != nullptr && App(model).Run(argv[2]);
  if (!ok) std::fprintf(stderr, "failed. %s\n", OpscopeLastError());
  TfLiteModelDelete(model);
  return ok ? 0 : 2;
}
