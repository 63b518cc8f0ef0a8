#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <thread>

#include "opscope/analysis/model/error.h"
#include "opscope/analysis/model/load.h"
#include "opscope/analysis/model/snapshots.h"
#include "opscope/analysis/render/format.h"
#include "opscope/c/curl/transport.h"
#include "opscope/c/handles.h"
#include "opscope/cli/commands.h"
#include "opscope/cli/files.h"
#include "opscope/client/uploader.h"
#include "opscope/report/read.h"

namespace opscope::cli {
namespace {

namespace otlp = client::otlp;
using analysis::Error;
using Action = otlp::Outcome::Action;

#if defined(OPSCOPE_WITHOUT_CURL)
constexpr OpscopeTransport kTransport = nullptr;
#else
constexpr OpscopeTransport kTransport = OpscopeCurlTransport;
#endif

constexpr char kDefaultEndpoint[] = "http://localhost:4318";
constexpr uint64_t kFirstBackoffNs = 500'000'000;

std::pair<std::string, std::string> SplitPair(const std::string& text,
                                              const char* option) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw Error("{}: give KEY=VALUE", option);
  return {text.substr(0, equals), text.substr(equals + 1)};
}

otlp::Config Configure(const UploadOptions& options) {
  otlp::Config config = otlp::Config::FromEnvironment(
      [](const char* name) { return std::getenv(name); });
  std::istringstream warnings(config.warnings);
  for (std::string line; std::getline(warnings, line);) Say(line);
  if (config.is_disabled)
    throw Error("OTEL_SDK_DISABLED is true, so nothing was sent");
  if (options.endpoint && !config.SetEndpoint(*options.endpoint))
    throw Error("--endpoint: give an http or https URL");
  // The default must not take data that was meant for somewhere else.
  if (!options.endpoint &&
      config.warnings.find("ENDPOINT") != std::string::npos) {
    throw Error("the endpoint must be an http or https URL");
  }
  if (!config.has_endpoint()) config.SetEndpoint(kDefaultEndpoint);
  if (!config.has_endpoint()) {
    throw Error(
        "OTEL_METRICS_EXPORTER and OTEL_LOGS_EXPORTER are none, so nothing was "
        "sent");
  }
  for (const std::string& header : options.headers) {
    const auto [name, value] = SplitPair(header, "--header");
    if (!config.SetHeader(name, value))
      throw Error("--header {}: HTTP cannot carry that here", name);
  }
  if (std::isnan(options.time_limit))
    throw Error("--time-limit: give a number of seconds");
  return config;
}

const char* NameOf(otlp::Signal signal) {
  return signal == otlp::Signal::kLogs ? "events" : "metrics";
}

class Upload {
 public:
  Upload(const UploadOptions& options, const std::vector<std::string>& paths,
         OpscopeTransport transport)
      : config_(Configure(options)),
        time_limit_(options.time_limit),
        transport_(c::WrapTransport(transport, nullptr)),
        snapshots_(paths) {
    for (const std::string& attribute : options.attributes) {
      const auto [key, value] = SplitPair(attribute, "--attribute");
      otlp::SetTag(key, value, attributes_);
    }
  }

  // False if a part of it was not delivered. Throws if nothing more can be.
  bool Send(const std::string& path) {
    report::ReportT report;
    std::string error;
    if (!report::ReadReport(path, report, error)) {
      Say(error);
      return false;
    }
    const bool is_replaced = snapshots_.RemoveReplaced(report);
    const std::vector<otlp::Request> requests = RequestsOf(path, report);
    if (requests.empty()) {
      Say(path + (is_replaced ? " is left out: another report holds all of it"
                              : " has no data to send"));
    }
    bool is_whole = true;
    for (const otlp::Request& request : requests)
      is_whole = Deliver(path, request) && is_whole;
    return is_whole;
  }

 private:
  std::vector<otlp::Request> RequestsOf(const std::string& path,
                                        report::ReportT& report) const {
    // The variables describe this machine, so a window's own resource beats
    // them.
    const bool has_resource = report.window && !report.window->resource.empty();
    otlp::Tags attributes = has_resource ? otlp::Tags() : config_.resource;
    for (const auto& tag : attributes_)
      otlp::SetTag(tag.key, tag.value, attributes);
    // The name of a spool's file says what its client has already sent.
    client::Progress sent = {};
    if (const auto entry = client::Spool::Entry::FromName(
            std::filesystem::path(path).filename().native())) {
      sent = entry->sent;
      client::DateAt(entry->unix_ns, report);
    }
    return client::UnsentRequests(report, attributes, sent);
  }

  bool Deliver(const std::string& path, const otlp::Request& request) {
    const otlp::Destination& destination = config_.To(request.signal);
    if (destination.url.empty()) {
      if (!destination.is_turned_off) {
        Say(fmt::format("{}: its {} have no endpoint, and are left out", path,
                        NameOf(request.signal)));
      }
      return true;
    }
    bool& has_failed = has_failed_[static_cast<size_t>(request.signal)];
    if (has_failed) return false;
    const otlp::Outcome outcome = SendWithRetries(request);
    if (outcome.action == Action::kRetry ||
        outcome.action == Action::kRefused) {
      has_failed = true;
      const std::string why =
          outcome.action == Action::kRefused
              ? "check the endpoint and the headers"
              : fmt::format("giving up, since --time-limit is {} s",
                            time_limit_.count());
      if (!outcome.has_reply)
        throw Error("{}: {}; {}", path, outcome.message, why);
      Say(fmt::format("{}: {}; {}. No more {} are sent.", path, outcome.message,
                      why, NameOf(request.signal)));
    } else if (outcome.rejected > 0) {
      Say(fmt::format("{}: the server rejected {}. {}", path,
                      analysis::FormatCount(outcome.rejected, "item"),
                      outcome.message));
    } else if (!outcome.message.empty()) {
      Say(fmt::format("{}: {}", path, outcome.message));
    }
    return outcome.action == Action::kDone && outcome.rejected == 0;
  }

  otlp::Outcome SendWithRetries(const otlp::Request& request) const {
    const auto deadline = std::chrono::steady_clock::now() + time_limit_;
    for (uint64_t failures = 1;; ++failures) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(
          deadline - std::chrono::steady_clock::now());
      otlp::Outcome outcome =
          otlp::Send(request, config_, transport_,
                     std::max<int32_t>(left.count(), 1), [] { return false; });
      if (outcome.action != Action::kRetry) return outcome;
      const std::chrono::nanoseconds wait(
          otlp::WaitNsAfter(outcome, kFirstBackoffNs, failures));
      if (std::chrono::steady_clock::now() + wait >= deadline) return outcome;
      Say(fmt::format("{}; trying again in {}", outcome.message,
                      analysis::FormatDuration(wait.count())));
      std::this_thread::sleep_for(wait);
    }
  }

  const otlp::Config config_;
  const std::chrono::duration<double> time_limit_;
  const otlp::Transport transport_;
  otlp::Tags attributes_;
  analysis::SnapshotFilter snapshots_;
  // Indexed by otlp::Signal.
  std::array<bool, otlp::kSignals> has_failed_ = {};
};

}  // namespace

int RunUpload(const UploadOptions& options, const PythonHost* host) {
  const OpscopeTransport transport =
      host != nullptr ? host->transport : kTransport;
  if (transport == nullptr)
    throw Error("this opscope was built without libcurl, and cannot upload");
  const std::vector<std::string> paths = analysis::FindReports(options.paths);
  Upload upload(options, paths, transport);
  size_t delivered = 0;
  for (const std::string& path : paths) delivered += upload.Send(path) ? 1 : 0;
  Say(fmt::format("delivered {} of {}", delivered,
                  analysis::FormatCount(paths.size(), "report")));
  return delivered == paths.size() ? 0 : kExitError;
}

}  // namespace opscope::cli
