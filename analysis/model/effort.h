// How much a workload asks of the machine, worked out from the shapes that ran.

#ifndef OPSCOPE_ANALYSIS_MODEL_EFFORT_H_
#define OPSCOPE_ANALYSIS_MODEL_EFFORT_H_

#include <cstdint>
#include <map>
#include <optional>

#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/model/workloads.h"

namespace opscope::analysis {

// Per inference.
struct Effort {
  // Multiply-accumulates, as if nothing were sparse or skipped.
  double macs = 0;
  // Of its weights and bias; and of its other inputs and its output.
  double weight_bytes = 0;
  double activation_bytes = 0;
  // The TfLiteType of its second operand: the weights, if it has any.
  int32_t type = 0;
};

// For convolutions and matrix products whose shapes are known. Of a node's
// kernels, the most costly one has it.
std::map<const Cost*, Effort> EffortsOf(const Costs& costs,
                                        const LiveShapes& shapes);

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
