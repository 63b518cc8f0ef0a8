// Writes copies of a report that pass for those of different monitors, since
// true copies would count once. With "shapes", each also has other input
// shapes.
//
// usage: distinct_reports REPORT FOLDER COUNT [shapes]

#include <cstdio>
#include <cstdlib>
#include <string>

#include "opscope/report/read.h"
#include "opscope/report/write.h"

int main(int argc, char** argv) {
  namespace report = opscope::report;
  if (argc != 4 && argc != 5) return 2;
  report::ReportT copy;
  std::string error;
  bool is_well = report::ReadReport(argv[1], copy, error);
  for (uint64_t left = std::strtoull(argv[3], nullptr, 10); is_well && left > 0;
       --left) {
    for (const auto& model : copy.models) {
      model->snapshots = {{left, 1}};
      if (argc < 5) continue;
      for (const auto& plan : model->plans) {
        ++plan->key;
        ++plan->inputs.at(0)->shape.at(0);
      }
    }
    is_well =
        report::WriteFile(argv[2] + ("/" + std::to_string(left)) + ".opscope",
                          report::Serialize(copy), error);
  }
  if (!is_well) std::fprintf(stderr, "%s\n", error.c_str());
  return is_well ? 0 : 2;
}
