#include "opscope/report/placement.h"

#include <algorithm>

#include "opscope/report/hash.h"
#include "opscope/report/text.h"
#include "opscope/runtime/names.h"

namespace opscope::report {

std::string ScopeId(int32_t subgraph, std::string_view delegate,
                    const std::vector<int32_t>& nodes) {
  uint64_t hash = Hasher().Add(subgraph).Add(delegate).AddInts(nodes).value();
  std::string id(10, '0');
  for (char& digit : id) {
    digit = "0123456789abcdef"[hash >> 60];
    hash <<= 4;
  }
  return id;
}

bool MeetsExpectation(std::string_view delegate, std::string_view expected) {
  const std::string name = Lower(delegate);
  const std::string wanted = Lower(expected);
  const auto has = [&](std::string_view part) {
    return name.find(part) != std::string::npos;
  };
  const bool gpu =
      has("gpu") || has("metal") || runtime::IsLiteRtGpuDelegate(delegate);
  if (wanted == "gpu") return gpu;
  if (wanted == "npu") {
    return !gpu && delegate != runtime::kXnnpackDelegate &&
           delegate != runtime::kFlexDelegate;
  }
  return has(wanted);
}

bool MeetsExpectation(const PlanT& plan) {
  for (const auto& subgraph : plan.subgraphs) {
    for (const auto& step : subgraph->steps) {
      if (step->partition &&
          MeetsExpectation(step->partition->delegate, plan.expected_delegate)) {
        return true;
      }
    }
  }
  return plan.expected_elsewhere;
}

bool HasAccelerator(const SubgraphPlanT& plan) {
  return std::any_of(
      plan.steps.begin(), plan.steps.end(), [](const auto& step) {
        return step->partition &&
               step->partition->delegate != runtime::kXnnpackDelegate;
      });
}

}  // namespace opscope::report
