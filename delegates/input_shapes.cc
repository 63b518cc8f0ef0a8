#include "opscope/delegates/input_shapes.h"

#include <algorithm>

#include "opscope/report/hash.h"

namespace opscope::delegates {
namespace {

using profiling::Graph;
using profiling::SizeClass;
using runtime::Ints;

// The number of elements, rounded up to a power of two or 1.5 times one.
uint64_t MaxElementsOf(const runtime::Tensor& tensor) {
  constexpr uint64_t kLimit = uint64_t{1} << 32;
  uint64_t elements = 1;
  for (const int32_t size : Ints(tensor.dims))
    elements = std::min(elements * std::max(size, 0), kLimit);
  if (elements <= 2) return elements;
  const uint64_t below = uint64_t{1} << (63 - __builtin_clzll(elements - 1));
  return elements <= below + below / 2 ? below + below / 2 : 2 * below;
}

}  // namespace

uint64_t HashInputShapes(const LiveSubgraph& subgraph, const Graph& graph) {
  report::Hasher hash;
  for (const int32_t input : graph.inputs())
    hash.AddInts(Ints(subgraph.TensorAt(input).dims));
  return hash.value();
}

report::List<report::InputShapeT> ReadInputShapes(const LiveSubgraph& subgraph,
                                                  const Graph& graph) {
  report::List<report::InputShapeT> shapes;
  for (const int32_t input : graph.inputs()) {
    const Ints dims(subgraph.TensorAt(input).dims);
    report::InputShapeT& shape = report::Append(shapes);
    shape.tensor = input;
    shape.shape.assign(dims.begin(), dims.end());
  }
  return shapes;
}

const SizeClass* FindOrAddSizeClass(const LiveSubgraph& subgraph,
                                    const Graph& graph,
                                    const profiling::Plan& plan) {
  const auto matches = [&](const SizeClass& size_class) {
    return std::equal(
        graph.inputs().begin(), graph.inputs().end(),
        size_class.max_elements.begin(), size_class.max_elements.end(),
        [&](int32_t input, uint64_t max_elements) {
          return MaxElementsOf(subgraph.TensorAt(input)) == max_elements;
        });
  };
  if (const SizeClass* known = plan.size_classes.Find(matches)) return known;
  return plan.size_classes.Add([&](SizeClass& size_class, uint32_t id) {
    size_class.id = id;
    for (const int32_t input : graph.inputs())
      size_class.max_elements.push_back(
          MaxElementsOf(subgraph.TensorAt(input)));
  });
}

}  // namespace opscope::delegates
