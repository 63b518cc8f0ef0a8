// Where and how to send, as OpenTelemetry's variables and the app say.

#ifndef OPSCOPE_CLIENT_OTLP_CONFIG_H_
#define OPSCOPE_CLIENT_OTLP_CONFIG_H_

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::client::otlp {

enum class Signal : uint8_t { kMetrics, kLogs };
inline constexpr size_t kSignals = 2;

using Tags = std::vector<report::TagT>;

// Replaces the value of a known key.
void SetTag(std::string_view key, std::string_view value, Tags& tags);

struct Destination {
  // Empty if there is none.
  std::string url;
  // Its OTEL_*_EXPORTER is "none", so it never gets a URL.
  bool is_turned_off = false;
  // With names in lower case.
  Tags headers;
  // 0 is no limit.
  int32_t timeout_ms = 10'000;
  bool gzip = true;
  std::string certificate;
  std::string client_certificate;
  std::string client_key;
};

struct Config {
  // `get` is like getenv. What is invalid is ignored, with a warning.
  static Config FromEnvironment(
      const std::function<const char*(const char*)>& get);

  // These two return false, and change nothing, for what HTTP cannot carry.
  // Each signal's path is added to the endpoint's.
  bool SetEndpoint(std::string_view endpoint);
  bool SetHeader(std::string_view name, std::string_view value);

  const Destination& To(Signal signal) const {
    return destinations[static_cast<size_t>(signal)];
  }
  bool has_endpoint() const {
    return !destinations[0].url.empty() || !destinations[1].url.empty();
  }

  std::array<Destination, kSignals> destinations;
  Tags resource;
  bool is_disabled = false;
  // One per line. They never quote a value, which may be a secret.
  std::string warnings;
};

std::string_view Trim(std::string_view text);

}  // namespace opscope::client::otlp

#endif  // OPSCOPE_CLIENT_OTLP_CONFIG_H_
