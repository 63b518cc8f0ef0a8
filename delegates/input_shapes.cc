#include "opscope/delegates/input_shapes.h"

#include <algorithm>

#include "opscope/report/hash.h"
#include "opscope/report/size_class.h"

namespace opscope::delegates {
namespace {

using profiling::Graph;
using profiling::SizeClass;
using runtime::Ints;

uint64_t MaxElementsOf(const runtime::Tensor& tensor) {
  return report::MaxElements(Ints(tensor.dims));
}

}  // namespace

[[gnu::hot]] uint64_t HashInputShapes(const LiveSubgraph& subgraph,
                                      const Graph& graph) {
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
