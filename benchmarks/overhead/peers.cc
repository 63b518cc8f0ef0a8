#include "opscope/benchmarks/overhead/peers.h"

#include "opscope/platform/clock.h"

#ifdef OPSCOPE_WITH_PEERS
#include <hdr/hdr_histogram.h>
#include <opentelemetry/sdk/metrics/meter_provider.h>
#include <opentelemetry/sdk/metrics/metric_reader.h>

#include <array>
#endif

namespace opscope::benchmarks {
namespace {

class Nothing final : public EmptyProfiler {};

class TwoReads final : public EmptyProfiler {
 public:
  uint32_t ReportBeginOpInvokeEvent(const char*, int64_t, int64_t) override {
    start_ = platform::Ticks();
    return 0;
  }
  void ReportEndOpInvokeEvent(uint32_t) override {
    total_ += platform::Ticks() - start_;
  }

 private:
  uint64_t start_ = 0;
  uint64_t total_ = 0;
};

#ifdef OPSCOPE_WITH_PEERS

class HdrHistograms final : public EmptyProfiler {
 public:
  HdrHistograms() {
    for (hdr_histogram*& histogram : histograms_)
      hdr_init(1, UINT32_MAX, /*significant_figures=*/2, &histogram);
  }
  HdrHistograms(const HdrHistograms&) = delete;
  HdrHistograms& operator=(const HdrHistograms&) = delete;
  ~HdrHistograms() override {
    for (hdr_histogram* histogram : histograms_) hdr_close(histogram);
  }

  uint32_t ReportBeginOpInvokeEvent(const char*, int64_t node,
                                    int64_t) override {
    start_ = platform::Ticks();
    return node;
  }
  void ReportEndOpInvokeEvent(uint32_t node) override {
    Record(node, platform::Ticks() - start_);
  }
  void ReportOpInvokeEvent(const char*, uint64_t microseconds, int64_t node,
                           int64_t) override {
    Record(node, microseconds * 1000);
  }

 private:
  void Record(size_t node, uint64_t value) {
    hdr_record_value(histograms_[node % histograms_.size()],
                     static_cast<int64_t>(value));
  }

  std::array<hdr_histogram*, 512> histograms_ = {};
  uint64_t start_ = 0;
};

namespace metrics = opentelemetry::sdk::metrics;

class OpenTelemetry final : public EmptyProfiler {
 public:
  OpenTelemetry() {
    provider_.AddMetricReader(std::make_shared<IdleReader>());
    provider_.AddView(
        std::make_unique<metrics::InstrumentSelector>(
            metrics::InstrumentType::kHistogram, "duration", "s"),
        std::make_unique<metrics::MeterSelector>("benchmark", "", ""),
        std::make_unique<metrics::View>(
            "duration", "",
            metrics::AggregationType::kBase2ExponentialHistogram));
    histogram_ = provider_.GetMeter("benchmark")
                     ->CreateDoubleHistogram("duration", "", "s");
  }

  uint32_t ReportBeginOpInvokeEvent(const char* name, int64_t node,
                                    int64_t) override {
    name_ = name;
    start_ns_ = platform::MonotonicNs();
    return node;
  }
  void ReportEndOpInvokeEvent(uint32_t node) override {
    Record(name_, node, platform::MonotonicNs() - start_ns_);
  }
  void ReportOpInvokeEvent(const char* name, uint64_t microseconds,
                           int64_t node, int64_t) override {
    Record(name, node, microseconds * 1000);
  }

 private:
  // Without a reader, the SDK would aggregate nothing.
  class IdleReader final : public metrics::MetricReader {
    metrics::AggregationTemporality GetAggregationTemporality(
        metrics::InstrumentType) const noexcept override {
      return metrics::AggregationTemporality::kDelta;
    }
    bool OnForceFlush(std::chrono::microseconds) noexcept override {
      return true;
    }
    bool OnShutDown(std::chrono::microseconds) noexcept override {
      return true;
    }
  };

  void Record(const char* name, int64_t node, uint64_t ns) {
    histogram_->Record(static_cast<double>(ns) * 1e-9,
                       {{"model", "chain"}, {"type", name}, {"node", node}},
                       opentelemetry::context::Context());
  }

  metrics::MeterProvider provider_;
  opentelemetry::nostd::unique_ptr<opentelemetry::metrics::Histogram<double>>
      histogram_;
  const char* name_ = "";
  uint64_t start_ns_ = 0;
};

#endif

}  // namespace

Peer MakeEmpty() { return Peer::Make<Nothing>(); }
Peer MakeFloor() { return Peer::Make<TwoReads>(); }

#ifdef OPSCOPE_WITH_PEERS
Peer MakeHdrHistogram() { return Peer::Make<HdrHistograms>(); }
Peer MakeOpenTelemetry() { return Peer::Make<OpenTelemetry>(); }
#else
Peer MakeHdrHistogram() { return {}; }
Peer MakeOpenTelemetry() { return {}; }
#endif

}  // namespace opscope::benchmarks
