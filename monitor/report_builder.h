// Assembles one monitor's report from its statistics.

#ifndef OPSCOPE_MONITOR_REPORT_BUILDER_H_
#define OPSCOPE_MONITOR_REPORT_BUILDER_H_

#include <string_view>
#include <vector>

#include "opscope/profiling/statistics.h"

namespace opscope::monitor {

class ReportBuilder final : public profiling::Statistics::Reader {
 public:
  // Adds to `report`, so nothing is lost if a later step throws.
  ReportBuilder(std::string_view name, std::string_view version,
                report::ReportT& report)
      : name_(name), version_(version), report_(report) {}

  void OnPlan(const profiling::Plan& plan, report::PlanT& statistics) override;
  void OnEvent(uint64_t fingerprint, const report::EventT& event) override;
  void OnLoss(std::string_view reason, uint64_t count) override;
  void OnBareInferences(uint64_t count, uint64_t failed) override;

  // Shows where an interpreter would run, if its model has not run yet.
  void AddIdleInterpreter(
      const std::vector<const profiling::SubgraphPlacement*>& placements,
      std::string_view runtime_version, std::string_view expected_delegate);

  // Gives what belongs to no graph to the monitor's only one, if there is
  // exactly one, and makes sure that the report has a model.
  void Finish();

 private:
  report::ModelT& ModelOf(uint64_t fingerprint);
  report::ModelT& ModelOf(
      const std::vector<const profiling::SubgraphPlacement*>& placements);

  std::string_view name_;
  std::string_view version_;
  report::ReportT& report_;
};

}  // namespace opscope::monitor

#endif  // OPSCOPE_MONITOR_REPORT_BUILDER_H_
