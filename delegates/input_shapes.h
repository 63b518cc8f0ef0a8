// Reads the shapes of a subgraph's inputs, as they are now.

#ifndef OPSCOPE_DELEGATES_INPUT_SHAPES_H_
#define OPSCOPE_DELEGATES_INPUT_SHAPES_H_

#include <cstdint>

#include "opscope/delegates/live_subgraph.h"
#include "opscope/profiling/plan.h"

namespace opscope::delegates {

uint64_t HashInputShapes(const LiveSubgraph& subgraph,
                         const profiling::Graph& graph);

report::List<report::InputShapeT> ReadInputShapes(
    const LiveSubgraph& subgraph, const profiling::Graph& graph);

// Their class in `plan`, which merges shapes. Allocates only for a new class.
// Null if the plan has no room for it.
const profiling::SizeClass* FindOrAddSizeClass(const LiveSubgraph& subgraph,
                                               const profiling::Graph& graph,
                                               const profiling::Plan& plan);

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_INPUT_SHAPES_H_
