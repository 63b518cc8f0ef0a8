// Chooses the inferences that get costly detail, within a budget.

#ifndef OPSCOPE_PROFILING_SAMPLER_H_
#define OPSCOPE_PROFILING_SAMPLER_H_

#include <algorithm>
#include <cstdint>

namespace opscope::profiling {

// Each inference earns `budget` of its duration, and each sample spends what it
// is assumed to cost. A slow inference starts a burst of samples, which is paid
// for in the same way from an account of its own. Not thread-safe.
class Sampler {
 public:
  static constexpr uint32_t kBurstInferences = 64;

  // A budget of 1 or more samples every inference, and one of 0 none.
  explicit constexpr Sampler(double budget) noexcept
      : budget_(static_cast<float>(budget)) {}

  void set_budget(float budget) { budget_ = budget; }

  // One that `is_wanted` is sampled whatever the balance.
  bool ShouldSample(bool is_wanted) const {
    return budget_ >= 1 ||
           (budget_ > 0 && (is_wanted || burst_ > 0 || balance_ns_ >= 0));
  }

  void OnInference(uint64_t duration_ns, uint64_t cost_ns, bool was_slow) {
    const auto cost = static_cast<double>(cost_ns);
    const double earned = budget_ * static_cast<double>(duration_ns);
    // Savings are not carried over, and neither is an earlier sample's debt.
    balance_ns_ = (cost_ns > 0 ? -cost : std::min(balance_ns_, 0.0)) + earned;
    burst_debt_ns_ = std::max(burst_debt_ns_ - earned, 0.0);
    if (burst_ > 0) {
      --burst_;
      burst_debt_ns_ += cost;
    } else if (was_slow && burst_debt_ns_ == 0) {
      burst_ = kBurstInferences;
    }
  }

 private:
  float budget_;
  uint32_t burst_ = 0;
  double balance_ns_ = 0;
  double burst_debt_ns_ = 0;
};

}  // namespace opscope::profiling

#endif  // OPSCOPE_PROFILING_SAMPLER_H_
