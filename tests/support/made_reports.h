// Reports with chosen figures, for what no real run gives on demand.

#ifndef OPSCOPE_TESTS_SUPPORT_MADE_REPORTS_H_
#define OPSCOPE_TESTS_SUPPORT_MADE_REPORTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::test {

struct Layer {
  std::string type;
  std::string name;
  int32_t width = 8;
  // On the CPU, in each of 100 inferences.
  uint64_t ns = 100'000;
  // Unless 0, it has float weights of `width` rows and so many columns.
  int32_t weight_columns = 0;
};

// One model: a chain of layers, from tensor 0, with tensor i + 1 the output of
// node i. Its times are multiplied by `slowdown`.
report::ReportT ChainReport(const std::vector<Layer>& layers,
                            double slowdown = 1);

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_MADE_REPORTS_H_
