// Parts of a report in words. The results are raw: renderers escape them.

#ifndef OPSCOPE_ANALYSIS_RENDER_DESCRIBE_H_
#define OPSCOPE_ANALYSIS_RENDER_DESCRIBE_H_

#include <string>
#include <string_view>
#include <vector>

#include "opscope/analysis/findings/audit.h"
#include "opscope/analysis/model/costs.h"
#include "opscope/analysis/model/summary.h"
#include "opscope/analysis/model/workloads.h"

namespace opscope::analysis {

// "XNNPACK" for "TfLiteXNNPackDelegate"; an unknown name stays as it is.
std::string ShortDelegateName(std::string_view delegate);

// Where something runs: the CPU's lane, or its delegate's short name, which a
// partition's members inherit. A kernel adds the lane that its delegate named.
inline constexpr char kCpuLane[] = "CPU";
std::string LaneOf(const PartitionSummary& partition);
std::string LaneOf(const ModelSummary& summary, const NodeSummary& node);
std::string LaneOf(const Cost& cost);

// An operator's type, a kernel's name, or "(GPU partition)".
std::string TitleOf(const Cost& cost);
// "12+13", after "~" if the nodes are inferred.
std::string NodeLabelsOf(const Cost& cost);

// "AMD EPYC, 2 cores, linux amd64".
std::string DescribeDevice(const report::DeviceT& device);
// The only device, or how many kinds there are.
std::string DescribeDevices(const report::ReportT& report);
// Such as "inputs 1x8 1x4", or "other input shapes".
std::string DescribeInputShapes(const report::PlanT& plan);
// Such as "4 threads (1 for XNNPACK)"; empty if unknown.
std::string DescribeThreads(const report::PlanT& plan);
// "TFLite 2.21.0 on AMD EPYC, ...", after the model's version if it has one.
std::string DescribeSetting(const report::ReportT& report,
                            const ModelSummary& summary);

// "12" in the primary subgraph, and "2:12" in subgraph 2.
std::string NodeLabel(int32_t subgraph, int32_t index);

// "node 12 (CONV_2D, conv2d_3)".
std::string DescribeNode(const NodeSummary& node);
// "3 PAD, 4 CONV_2D".
std::string DescribeNodes(const std::vector<const NodeSummary*>& nodes);
// "Npu: no broadcasting"; empty if no delegate gave a reason.
std::string DescribeRejections(const NodeSummary& node);

// "1x64x64x24 -> 1x64x64x28": its first computed input and its first output,
// with "?" for one that is unknown, or empty if both are.
std::string DescribeShapes(const NodeSummary& node, const LiveShapes& shapes);

// "subgraph 1, inputs 1x8, XNNPACK + CPU".
std::string DescribePlan(const report::ModelT& model,
                         const report::PlanT& plan);

// "up to 4096 elements", or "input 2 up to 96 elements": of several inputs,
// only those whose sizes differ among the plan's classes.
std::string DescribeSizeClass(const report::PlanT& plan,
                              const report::SizeClassT& size_class);

std::string DescribePhase(const Phase& phase);
std::string DescribeCrash(const report::CrashT& crash);

// " at node 3 (ADD)" for a failure; empty if that is unknown.
std::string DescribeSite(const ModelSummary& summary,
                         const report::EventT& event);
std::string DescribeEvent(const ModelSummary& summary,
                          const report::EventT& event);
// Those that the audit does not show in its own way.
std::vector<std::string> DescribeNotableEvents(const ModelSummary& summary);

// What the way of attaching could not see.
std::vector<std::string> DescribeBlindSpots(const ModelSummary& summary);

// What a reader must know to trust the figures.
std::vector<std::string> DescribeCaveats(const ModelSummary& summary);

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_DESCRIBE_H_
