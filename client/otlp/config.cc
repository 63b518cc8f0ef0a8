#include "opscope/client/otlp/config.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "opscope/report/text.h"

namespace opscope::client::otlp {
namespace {

constexpr std::array<const char*, 2> kPaths = {"v1/metrics", "v1/logs"};
constexpr std::array<const char*, 2> kInfixes = {"METRICS_", "LOGS_"};

bool IsControl(char c) { return static_cast<uint8_t>(c) < 0x20 || c == 0x7f; }

bool IsUrl(std::string_view url) {
  const std::string lower = report::Lower(url);
  const size_t host = lower.rfind("http://", 0) == 0    ? 7
                      : lower.rfind("https://", 0) == 0 ? 8
                                                        : url.size();
  return host < url.size() && url[host] != '/' &&
         std::none_of(
             url.begin(), url.end(),
             [](char c) { return IsControl(c) || c == ' '; });
}

std::string WithPath(std::string_view endpoint, const char* path) {
  const size_t query = std::min(endpoint.find_first_of("?#"), endpoint.size());
  return std::string(endpoint.substr(0, query)) +
         (endpoint[query - 1] == '/' ? "" : "/") + path +
         std::string(endpoint.substr(query));
}

// Those that describe the body are ours to set.
bool IsHeader(std::string_view name, std::string_view value) {
  const std::string lower = report::Lower(name);
  return !name.empty() && lower.rfind("content-", 0) != 0 &&
         lower != "transfer-encoding" &&
         lower.find_first_not_of(
             "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~") ==
             std::string::npos &&
         std::none_of(value.begin(), value.end(), IsControl);
}

std::optional<std::string> PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = text[i];
    if (byte == '%') {
      const char* digits = text.data() + i + 1;
      i += 2;
      if (i >= text.size() ||
          std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
        return std::nullopt;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

// "key=value,key=value"; one mistake spoils all.
std::optional<Tags> ParsePairs(std::string_view text) {
  Tags pairs;
  while (!text.empty()) {
    const std::string_view pair = text.substr(0, text.find(','));
    text.remove_prefix(std::min(pair.size() + 1, text.size()));
    if (Trim(pair).empty()) continue;
    const size_t equals = pair.find('=');
    if (equals == std::string_view::npos) return std::nullopt;
    const auto key = PercentDecode(Trim(pair.substr(0, equals)));
    const auto value = PercentDecode(Trim(pair.substr(equals + 1)));
    if (!key || !value || key->empty()) return std::nullopt;
    SetTag(*key, *value, pairs);
  }
  return pairs;
}

// Returns false for an invalid value.
bool Apply(std::string_view setting, std::string_view value, const char* path,
           Destination& to) {
  if (setting == "ENDPOINT") {
    if (!IsUrl(value)) return false;
    to.url = path != nullptr ? WithPath(value, path) : std::string(value);
  } else if (setting == "HEADERS") {
    const std::optional<Tags> pairs = ParsePairs(value);
    if (!pairs || !std::all_of(pairs->begin(), pairs->end(), [](const auto& p) {
          return IsHeader(p.key, p.value);
        })) {
      return false;
    }
    to.headers.clear();
    for (const auto& pair : *pairs)
      SetTag(report::Lower(pair.key), pair.value, to.headers);
  } else if (setting == "TIMEOUT") {
    int32_t number = -1;
    if (std::from_chars(value.data(), value.data() + value.size(), number)
                .ptr != value.data() + value.size() ||
        number < 0) {
      return false;
    }
    to.timeout_ms = number;
  } else if (setting == "COMPRESSION") {
    if (report::Lower(value) != "gzip" && report::Lower(value) != "none")
      return false;
    to.gzip = report::Lower(value) == "gzip";
  } else if (setting == "PROTOCOL") {
    return report::Lower(value) == "http/protobuf";
  } else {
    (setting == "CERTIFICATE"  ? to.certificate
     : setting == "CLIENT_KEY" ? to.client_key
                               : to.client_certificate) = value;
  }
  return true;
}

}  // namespace

std::string_view Trim(std::string_view text) {
  constexpr char kSpace[] = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

void SetTag(std::string_view key, std::string_view value, Tags& tags) {
  const auto known =
      std::find_if(tags.begin(), tags.end(),
                   [&](const auto& tag) { return tag.key == key; });
  report::TagT& tag = known != tags.end() ? *known : tags.emplace_back();
  tag.key = key;
  tag.value = value;
}

Config Config::FromEnvironment(
    const std::function<const char*(const char*)>& get) {
  Config config;
  const auto read = [&](const std::string& name,
                        const std::function<bool(std::string_view)>& apply) {
    const char* text = get(name.c_str());
    const std::string_view value = Trim(text != nullptr ? text : "");
    const std::string warning =
        name + " is invalid or not supported, and is ignored\n";
    if (!value.empty() && !apply(value) &&
        config.warnings.find(warning) == std::string::npos)
      config.warnings += warning;
  };
  for (size_t i = 0; i < config.destinations.size(); ++i) {
    for (const char* setting :
         {"ENDPOINT", "HEADERS", "TIMEOUT", "COMPRESSION", "PROTOCOL",
          "CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"}) {
      for (const char* infix : {"", kInfixes[i]}) {
        read(std::string("OTEL_EXPORTER_OTLP_") + infix + setting,
             [&](std::string_view value) {
               return Apply(setting, value,
                            *infix == '\0' ? kPaths[i] : nullptr,
                            config.destinations[i]);
             });
      }
    }
    read(std::string("OTEL_") + kInfixes[i] + "EXPORTER",
         [&](std::string_view value) {
           Destination& destination = config.destinations[i];
           destination.is_turned_off = report::Lower(value) == "none";
           if (destination.is_turned_off) destination.url.clear();
           return destination.is_turned_off ||
                  report::Lower(value).find("otlp") != std::string::npos;
         });
  }
  // For counters and histograms, "lowmemory" means deltas too.
  read("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE",
       [&](std::string_view value) {
         if (report::Lower(value) != "delta" &&
             report::Lower(value) != "lowmemory") {
           config.warnings +=
               "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE is ignored: "
               "opscope sends only deltas, which a Collector's "
               "deltatocumulative processor can convert\n";
         }
         return true;
       });
  read("OTEL_RESOURCE_ATTRIBUTES", [&](std::string_view value) {
    std::optional<Tags> pairs = ParsePairs(value);
    if (pairs) config.resource = std::move(*pairs);
    return pairs.has_value();
  });
  read("OTEL_SERVICE_NAME", [&](std::string_view value) {
    SetTag("service.name", value, config.resource);
    return true;
  });
  read("OTEL_SDK_DISABLED", [&](std::string_view value) {
    config.is_disabled = report::Lower(value) == "true";
    return config.is_disabled || report::Lower(value) == "false";
  });
  return config;
}

bool Config::SetEndpoint(std::string_view endpoint) {
  if (!IsUrl(endpoint)) return false;
  for (size_t i = 0; i < destinations.size(); ++i) {
    if (!destinations[i].is_turned_off)
      destinations[i].url = WithPath(endpoint, kPaths[i]);
  }
  return true;
}

bool Config::SetHeader(std::string_view name, std::string_view value) {
  if (!IsHeader(name, value)) return false;
  for (Destination& destination : destinations)
    SetTag(report::Lower(name), value, destination.headers);
  return true;
}

}  // namespace opscope::client::otlp
