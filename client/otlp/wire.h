// OTLP's protobuf messages. Fields come in a fixed order, so the same input
// gives the same bytes.

#ifndef OPSCOPE_CLIENT_OTLP_WIRE_H_
#define OPSCOPE_CLIENT_OTLP_WIRE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/client/otlp/config.h"
#include "opscope/report/schema.h"

namespace opscope::client::otlp {

struct Request {
  Signal signal = Signal::kMetrics;
  // Not compressed.
  std::string body;
};

// A list of encoded KeyValue messages.
class Attributes {
 public:
  // Empty text is left out.
  Attributes& Text(std::string_view key, std::string_view value);
  Attributes& Number(std::string_view key, int64_t value);
  // Left out if it is negative, which means unknown.
  Attributes& Known(std::string_view key, int64_t value) {
    return value >= 0 ? Number(key, value) : *this;
  }
  Attributes& Flag(std::string_view key, bool value);

  // Appends them to `message` as its repeated field `field`.
  void WriteTo(uint32_t field, std::string& message) const;

 private:
  Attributes& Add(std::string_view key, const std::string& value);

  std::vector<std::string> pairs_;
};

enum class Severity : uint8_t {
  kInfo = 9,
  kWarning = 13,
  kError = 17,
  kFatal = 21
};

// Packs one window's points and events into requests of under 1 MiB each.
class Batcher {
 public:
  // `seed` makes the ids of its events unique.
  Batcher(const Attributes& resource, uint64_t start_unix_ns,
          uint64_t end_unix_ns, uint64_t seed);

  // Its steady samples, as a delta. Nothing if there are none.
  void AddHistogram(const char* metric, const Attributes& attributes,
                    const report::SeriesT* series);
  // A delta. Nothing for 0.
  void AddCount(const char* metric, const char* unit,
                const Attributes& attributes, uint64_t count);
  // It is dated at the window's end unless `unix_ns` lies in the window, which
  // it may not once the wall clock has jumped.
  void AddEvent(const char* name, Severity severity, Attributes attributes,
                uint64_t unix_ns = 0);

  // Metrics first.
  std::vector<Request> Finish() &&;

 private:
  struct Metric {
    std::string_view name;
    const char* unit;
    bool is_histogram;
    std::string points;
  };

  void AddPoint(const Metric& kind, const std::string& point);
  void EndMetrics();
  Request Wrap(Signal signal, const std::string& items) const;

  std::string resource_;
  const uint64_t start_unix_ns_;
  const uint64_t end_unix_ns_;
  uint64_t seed_;
  std::vector<Metric> metrics_;
  size_t metric_bytes_ = 0;
  // The records of each request.
  std::vector<std::string> logs_;
  std::vector<Request> requests_;
};

// Sixteen digits.
std::string Hex(uint64_t number);

}  // namespace opscope::client::otlp

#endif  // OPSCOPE_CLIENT_OTLP_WIRE_H_
