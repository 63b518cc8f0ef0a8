// Returns from main while its client, which it never deletes, is uploading.
//
// usage: exiting_app SPOOL_FOLDER FLUSH_MS

#include <cstdlib>

#include "opscope/c/curl/transport.h"
#include "opscope/cc/client.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  opscope::ClientOptions options;
  options.SetTransport(OpscopeCurlTransport);
  options.SetConsent(kOpscopeConsentGiven);
  static auto* const client = new opscope::Client(argv[1], options);
  opscope::Pipeline pipeline = client->CreatePipeline("app");
  const opscope::Stage stage = pipeline.AddStage("work");
  {
    const opscope::ScopedWork flushed(stage, 1);
  }
  client->Flush(static_cast<int32_t>(std::strtol(argv[2], nullptr, 10)));
  const opscope::ScopedWork left_open_at_exit(stage, 2);
  return 0;
}
