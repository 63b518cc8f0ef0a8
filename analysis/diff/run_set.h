// One side of a comparison: its reports merged, and each process's part apart.

#ifndef OPSCOPE_ANALYSIS_DIFF_RUN_SET_H_
#define OPSCOPE_ANALYSIS_DIFF_RUN_SET_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "opscope/analysis/model/workloads.h"

namespace opscope::analysis {

// One model in one process.
struct Run {
  uint64_t start_unix_ns = 0;
  std::map<WorkloadKey, std::unique_ptr<report::SeriesT>> latencies;
  // Those of the plan that was used last, and when that was.
  std::set<std::string> delegates;
  uint64_t last_used_unix_ns = 0;
  bool is_placed = false;
};

class RunSet {
 public:
  // `source` says where its reports are from.
  explicit RunSet(std::string source = "") : source_(std::move(source)) {}

  // Takes what it needs out of `report`.
  void Add(report::ReportT& report);

  const std::string& source() const { return source_; }
  const report::ReportT& merged() const { return merged_; }
  std::vector<const Run*> RunsOf(const report::ModelT& model) const;

 private:
  std::string source_;
  report::ReportT merged_;
  // By name, version and fingerprint, and then by launch.
  std::map<std::tuple<std::string, std::string, uint64_t>,
           std::map<uint64_t, Run>>
      runs_;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_RUN_SET_H_
