#include "opscope/tests/support/client_fixture.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <protozero/pbf_reader.hpp>

#include "opscope/analysis/model/load.h"
#include "opscope/analysis/model/summary.h"

namespace opscope::test {
namespace {

namespace fs = std::filesystem;

// Visits each message at the end of a path of field numbers.
void ForEach(protozero::data_view message, std::vector<uint32_t> path,
             const std::function<void(protozero::data_view)>& visit) {
  if (path.empty()) return visit(message);
  const uint32_t field = path.front();
  path.erase(path.begin());
  for (protozero::pbf_reader reader(message); reader.next(field);)
    ForEach(reader.get_view(), path, visit);
}

void Receive(void* data, const OpscopeRequest* request,
             OpscopeResponse* response) {
  auto& fixture = *static_cast<ClientFixture*>(data);
  ++fixture.requests;
  const bool is_logs =
      std::string_view(request->url).find("logs") != std::string_view::npos;
  const int32_t status = is_logs ? fixture.logs_status : fixture.metrics_status;
  OpscopeResponseSetStatus(response, status);
  if (fixture.on_request) fixture.on_request(response);
  if (status != 200) return;
  const protozero::data_view body(static_cast<const char*>(request->body),
                                  request->body_size);
  if (is_logs) {
    return ForEach(body, {1, 2, 2, 12}, [&](auto name) {
      fixture.model_loads += name.to_string() == "opscope.model.load";
      fixture.losses += name.to_string() == "opscope.loss";
    });
  }
  // The points of sums.
  ForEach(body, {1, 2, 2, 7, 1}, [&](protozero::data_view point) {
    for (protozero::pbf_reader reader(point); reader.next(6);)
      fixture.inferences += reader.get_sfixed64();
    auto& [start, end] = fixture.dates.emplace_back();
    protozero::pbf_reader reader(point);
    if (reader.next(2)) start = reader.get_fixed64();
    if (reader.next(3)) end = reader.get_fixed64();
  });
}

}  // namespace

ClientFixture::ClientFixture()
    : folder(fs::temp_directory_path() /
             ("opscope spool " + std::to_string(getpid()))) {
  setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "none", 1);
}

ClientFixture::~ClientFixture() { fs::remove_all(folder); }

ClientOptions ClientFixture::Options(OpscopeConsent consent) {
  ClientOptions options;
  options.SetOwnThread(false);
  options.SetConsent(consent);
  options.SetEndpoint("http://collector.invalid");
  options.SetTransport(Receive, this);
  return options;
}

std::vector<fs::path> ClientFixture::Windows() const {
  std::vector<fs::path> paths;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().rfind("window-", 0) == 0)
      paths.push_back(entry);
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

report::ReportT ClientFixture::Spooled() const {
  const std::vector<fs::path> paths = Windows();
  return analysis::LoadMerged({paths.begin(), paths.end()});
}

uint64_t ClientFixture::SpooledInferences() const {
  const report::ReportT sum = Spooled();
  uint64_t count = 0;
  for (const auto& summary : analysis::Summarize(sum))
    count += summary.inferences;
  return count;
}

int StartChild(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(120);  // A hang ends as a failure.
  body();
  _exit(0);
}

int WaitFor(int child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace opscope::test
