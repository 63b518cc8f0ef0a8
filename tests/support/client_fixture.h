// A spool folder, and a transport that counts the inferences that reach it.

#ifndef OPSCOPE_TESTS_SUPPORT_CLIENT_FIXTURE_H_
#define OPSCOPE_TESTS_SUPPORT_CLIENT_FIXTURE_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "opscope/cc/client.h"
#include "opscope/report/schema.h"

namespace opscope::test {

class ClientFixture {
 public:
  ClientFixture();
  ClientFixture(const ClientFixture&) = delete;
  ClientFixture& operator=(const ClientFixture&) = delete;
  ~ClientFixture();

  // Without a thread, and sending here.
  ClientOptions Options(OpscopeConsent consent);

  // The spool's windows, oldest first; their sum; and the inferences in that.
  std::vector<std::filesystem::path> Windows() const;
  report::ReportT Spooled() const;
  uint64_t SpooledInferences() const;

  const std::filesystem::path folder;
  // Runs at the start of each request.
  std::function<void(OpscopeResponse*)> on_request;
  // What the server answers to each signal.
  std::atomic<int32_t> metrics_status{200};
  std::atomic<int32_t> logs_status{200};
  std::atomic<uint64_t> requests{0};
  // The rest count what was answered with 200. Repeats count again.
  std::atomic<uint64_t> inferences{0};
  std::atomic<uint64_t> model_loads{0};
  std::atomic<uint64_t> losses{0};
  // The start and end of each count of inferences, for a client without a
  // thread.
  std::vector<std::pair<uint64_t, uint64_t>> dates;
};

// Runs `body` in a child process, which then exits with 0.
int StartChild(const std::function<void()>& body);
// Its wait status.
int WaitFor(int child);

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_CLIENT_FIXTURE_H_
