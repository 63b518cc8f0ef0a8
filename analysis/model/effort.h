// How much a workload asks of the machine, worked out from the shapes that ran.

#ifndef OPSCOPE_ANALYSIS_MODEL_EFFORT_H_
#define OPSCOPE_ANALYSIS_MODEL_EFFORT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/model/workloads.h"

namespace opscope::analysis {

// Below it, a clock's resolution would distort a rate.
inline constexpr uint64_t kShortestRatedNs = 10'000;

// Per inference. What has no formula, or depends on a shape that is not known,
// is unknown.
struct Effort {
  // The TfLiteType of a product's second operand, which is its weights if it
  // has any; or else of the output.
  std::optional<int32_t> type;
  // Multiply-accumulates, as if nothing were sparse or skipped.
  std::optional<double> macs;
  // Of its weights and bias; and of its other inputs and its outputs.
  std::optional<double> weight_bytes;
  std::optional<double> activation_bytes;

  // These need kShortestRatedNs.
  std::optional<double> macs_per_second;
  std::optional<double> bytes_per_second;
  // Of the machine's two rates, the one that would make it take longer, and the
  // share of that rate that it reaches. Null and unknown without both.
  const char* bound = nullptr;
  std::optional<double> share_of_bound;

  std::optional<double> bytes() const {
    return weight_bytes && activation_bytes
               ? std::optional(*weight_bytes + *activation_bytes)
               : std::nullopt;
  }
};

// One for each part. Of a node's kernels, the most costly one has all its work.
// `rates` may be null.
std::vector<Effort> EffortsOf(const std::vector<Cost>& parts,
                              const LiveShapes& shapes,
                              const report::MachineRatesT* rates);

// The second operand of a convolution or matrix product; null for other nodes.
const report::TensorT* WeightsOf(const report::SubgraphT& graph,
                                 const report::NodeT& node);

// Of a TfLiteType.
bool IsInteger(int32_t type);

// For a signature whose name starts with "prefill" or "decode". What the names
// of its inputs do not tell is unknown.
struct LanguageFigures {
  std::optional<double> tokens;
  // At the median latency.
  std::optional<double> tokens_per_second;
  std::optional<double> kv_cache_bytes;
};

// `summary` is of one workload.
LanguageFigures LanguageFiguresOf(const ModelSummary& summary,
                                  const LiveShapes& shapes);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_MODEL_EFFORT_H_
