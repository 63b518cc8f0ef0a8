// The commands. Each returns its exit status, or throws analysis::Error.

#ifndef OPSCOPE_CLI_COMMANDS_H_
#define OPSCOPE_CLI_COMMANDS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opscope/cli/model_run.h"
#include "opscope/cli/view.h"

namespace opscope::cli {

// A regression, or a problem with a delegate.
inline constexpr int kExitVerdict = 1;
inline constexpr int kExitError = 2;

struct ProfileOptions {
  ModelOptions run;
  std::string expect;
  std::optional<uint64_t> runs;
  std::optional<int32_t> warm_up;
  std::optional<double> time_limit;
  std::string name;
  std::string output;
  ViewOptions view;
};

// Here and below, `host` is null unless the Python package runs the command.
int RunProfile(ProfileOptions options, const PythonHost* host);

struct CheckDelegateOptions {
  ModelOptions run;
  double tolerance = 0.02;
  // "text" or "json".
  std::string format = "text";
};

int RunCheckDelegate(const CheckDelegateOptions& options);

struct ReportOptions {
  std::vector<std::string> paths;
  std::string model_file;
  std::optional<std::string> signature;
  ViewOptions view;
};

int RunReport(const ReportOptions& options);

// Percentages.
struct DiffOptions {
  std::string baseline;
  std::string candidate;
  std::optional<double> min_effect;
  std::optional<double> noise;
  std::optional<double> max_arena_growth;
  ViewOptions view;
};

int RunDiff(const DiffOptions& options);

// As typed; docs/memory.md describes them.
struct MemoryOptions {
  std::string report;
  std::optional<std::string> baseline;
  std::optional<std::string> list;
  std::optional<std::string> name;
  std::optional<std::string> kind;
  std::optional<int64_t> subgraph;
  std::optional<std::string> size;
  std::optional<std::string> nodes;
  std::optional<std::string> time;
  std::vector<std::string> ranges;
  bool within = false;
  bool at_peak = false;
  std::optional<std::string> sort;
  bool descending = false;
  std::optional<int64_t> page;
  std::optional<int64_t> page_size;
  ViewOptions view;
};

int RunMemory(const MemoryOptions& options);

struct TraceOptions {
  std::vector<std::string> paths;
  std::string output;
  // "trace", "log" or "frames".
  std::string list;
  std::optional<std::string> time;
  ViewOptions view;
};

int RunTrace(const TraceOptions& options);

struct UploadOptions {
  std::vector<std::string> paths;
  std::optional<std::string> endpoint;
  std::vector<std::string> headers;
  std::vector<std::string> attributes;
  double time_limit = 120;
};

int RunUpload(const UploadOptions& options, const PythonHost* host);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_COMMANDS_H_
