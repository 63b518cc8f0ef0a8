// C++ over <opscope/c/client.h>, which has the rules.

#ifndef OPSCOPE_CC_CLIENT_H_
#define OPSCOPE_CC_CLIENT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "opscope/c/client.h"
#include "opscope/cc/pipeline.h"

namespace opscope {

class ClientOptions {
 public:
  OpscopeStatus SetEndpoint(const std::string& url) {
    return OpscopeClientOptionsSetEndpoint(get(), url.c_str());
  }
  OpscopeStatus SetTransport(OpscopeTransport transport, void* data = nullptr) {
    return OpscopeClientOptionsSetTransport(get(), transport, data);
  }
  OpscopeStatus SetHeader(const std::string& name, const std::string& value) {
    return OpscopeClientOptionsSetHeader(get(), name.c_str(), value.c_str());
  }
  OpscopeStatus SetResourceAttribute(const std::string& key,
                                     const std::string& value) {
    return OpscopeClientOptionsSetResourceAttribute(get(), key.c_str(),
                                                    value.c_str());
  }
  OpscopeStatus SetConsent(OpscopeConsent consent) {
    return OpscopeClientOptionsSetConsent(get(), consent);
  }
  OpscopeStatus SetInterval(int32_t milliseconds) {
    return OpscopeClientOptionsSetInterval(get(), milliseconds);
  }
  OpscopeStatus SetOwnThread(bool has_thread) {
    return OpscopeClientOptionsSetOwnThread(get(), has_thread ? 1 : 0);
  }
  OpscopeStatus SetSampleRate(double share) {
    return OpscopeClientOptionsSetSampleRate(get(), share);
  }
  OpscopeStatus SetSpoolLimits(int64_t bytes, int64_t age_seconds) {
    return OpscopeClientOptionsSetSpoolLimits(get(), bytes, age_seconds);
  }
  OpscopeStatus SetExitWait(int32_t milliseconds) {
    return OpscopeClientOptionsSetExitWait(get(), milliseconds);
  }

  OpscopeClientOptions* get() const { return options_.get(); }

 private:
  internal::Handle<OpscopeClientOptions, OpscopeClientOptionsDelete> options_{
      OpscopeClientOptionsCreate()};
};

class Client {
 public:
  explicit Client(const std::string& folder)
      : client_(OpscopeClientCreate(folder.c_str(), nullptr)) {}
  Client(const std::string& folder, const ClientOptions& options)
      : client_(OpscopeClientCreate(folder.c_str(), options.get())) {}

  // False if creation failed. The client is then harmless, and does nothing.
  explicit operator bool() const { return client_ != nullptr; }
  OpscopeClient* get() const { return client_.get(); }

  // A monitor or a pipeline that this client collects.
  Monitor CreateMonitor(const std::string& name, MonitorOptions options = {}) {
    OpscopeMonitorOptionsSetClient(options.get(), get());
    return {name, options};
  }
  Pipeline CreatePipeline(const std::string& name,
                          PipelineOptions options = {}) {
    OpscopePipelineOptionsSetClient(options.get(), get());
    return {name, options};
  }

  OpscopeStatus SetConsent(OpscopeConsent consent) {
    return OpscopeClientSetConsent(get(), consent);
  }
  OpscopeStatus SetEnabled(bool enabled) {
    return OpscopeClientSetEnabled(get(), enabled ? 1 : 0);
  }
  OpscopeStatus Flush(int32_t timeout_ms) {
    return OpscopeClientFlush(get(), timeout_ms);
  }
  OpscopeStatus Check() { return OpscopeClientCheck(get()); }
  void Close() { OpscopeClientClose(get()); }
  int32_t Poll() { return OpscopeClientPoll(get()); }

  // Their text is valid while the client lives.
  std::vector<OpscopeCrash> crashes() const {
    std::vector<OpscopeCrash> crashes;
    while (const OpscopeCrash* crash =
               OpscopeClientGetCrash(get(), crashes.size()))
      crashes.push_back(*crash);
    return crashes;
  }

 private:
  internal::Handle<OpscopeClient, OpscopeClientDelete> client_;
};

}  // namespace opscope

#endif  // OPSCOPE_CC_CLIENT_H_
