// Chooses the inferences in which XNNPACK may report its kernels.

#ifndef OPSCOPE_PROFILING_KERNEL_SAMPLER_H_
#define OPSCOPE_PROFILING_KERNEL_SAMPLER_H_

#include <algorithm>
#include <cstdint>

namespace opscope::profiling {

// Each inference earns `budget` of its duration, and each reported kernel
// spends what it is assumed to cost. The first inference and the first one
// after warm-up are sampled whatever the balance. An outlier starts a burst of
// samples, which is paid for in the same way from an account of its own. Not
// thread-safe.
class KernelSampler {
 public:
  // XNNPACK's report and our folding of it in a real model, rounded up from
  // the benchmark.
  static constexpr double kKernelCostNs = 300;
  static constexpr uint32_t kBurstInferences = 64;

  // A budget of 1 or more samples every inference.
  explicit KernelSampler(double budget) : budget_(static_cast<float>(budget)) {}

  bool ShouldSample(bool first_of_plan, bool first_steady) const {
    return budget_ >= 1 || (budget_ > 0 && (first_of_plan || first_steady ||
                                            burst_ > 0 || balance_ns_ >= 0));
  }

  void OnInference(uint64_t duration_ns, uint64_t kernels, bool was_slow) {
    const double cost_ns = kKernelCostNs * static_cast<double>(kernels);
    const double earned_ns = budget_ * static_cast<double>(duration_ns);
    // Savings are not carried over, and neither is an earlier sample's debt.
    balance_ns_ =
        (kernels > 0 ? -cost_ns : std::min(balance_ns_, 0.0)) + earned_ns;
    burst_debt_ns_ = std::max(burst_debt_ns_ - earned_ns, 0.0);
    if (burst_ > 0) {
      --burst_;
      burst_debt_ns_ += cost_ns;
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

#endif  // OPSCOPE_PROFILING_KERNEL_SAMPLER_H_
