// What a comparison concludes. docs/diff.md gives the method.

#ifndef OPSCOPE_ANALYSIS_DIFF_VERDICT_H_
#define OPSCOPE_ANALYSIS_DIFF_VERDICT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace opscope::analysis {

// Shares, so 0.05 is 5%.
struct DiffOptions {
  double min_effect = 0.05;
  // How much the machine alone may change a run's time; by default it depends
  // on what else differs.
  std::optional<double> noise;
  // Without it, memory is shown but not judged.
  std::optional<double> max_arena_growth;
};

// Of several, the last in this order is the worst.
enum class Verdict : uint8_t {
  kUnchanged,
  kImprovement,
  kInconclusive,
  kUnknown,
  kRegression
};

inline const char* NameOf(Verdict verdict) {
  constexpr const char* kNames[] = {"unchanged", "improvement", "inconclusive",
                                    "unknown", "regression"};
  return kNames[static_cast<size_t>(verdict)];
}

struct Judgement {
  void Conclude(Verdict found, std::string reason) {
    verdict = std::max(verdict, found);
    reasons.push_back(std::move(reason));
  }

  Verdict verdict = Verdict::kUnchanged;
  // Sentences, with their evidence.
  std::vector<std::string> reasons;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_DIFF_VERDICT_H_
