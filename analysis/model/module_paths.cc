// A name is several paths joined by ";": the node's own, and those of what the
// converter folded into it, such as a neighbour's reshape or a constant that
// another layer used first.
//
//   litert-torch  pkg.Model/pkg.Block_2/torch.nn.modules.linear.Linear_up;1
//   TensorFlow    model/re_lu/Relu;model/conv2d_7/Conv2D;model/conv2d/Conv2D

#include "opscope/analysis/model/module_paths.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>

namespace opscope::analysis {
namespace {

using Words = std::vector<std::string_view>;

struct Path {
  std::string module;
  // The innermost module's class, or TensorFlow's operator.
  std::string_view maker;
  bool is_torch = false;
};

Words WordsOf(std::string_view text, char separator) {
  Words parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

// `parts` has at least two.
Path ParsePath(const Words& parts) {
  Path path;
  path.is_torch = std::all_of(parts.begin(), parts.end(), [](auto part) {
    return part.find('.') != std::string_view::npos;
  });
  Words attributes;
  if (path.is_torch) {
    // The first is the model itself.
    for (size_t i = 1; i < parts.size(); ++i) {
      const std::string_view part = parts[i].substr(parts[i].rfind('.') + 1);
      const size_t end = part.find('_', part.find_first_not_of('_'));
      path.maker = part.substr(0, end);
      attributes.push_back(
          end == std::string_view::npos ? part : part.substr(end + 1));
    }
  } else {
    path.maker = parts.back();
    std::copy_if(parts.begin(), parts.end() - 1, std::back_inserter(attributes),
                 [](std::string_view part) {
                   return part != "PartitionedCall" &&
                          part != "StatefulPartitionedCall";
                 });
  }
  path.module = fmt::format("{}", fmt::join(attributes, "."));
  return path;
}

std::vector<Path> PathsOf(const report::SubgraphT& graph,
                          const std::vector<int32_t>& tensors, size_t which) {
  std::vector<Path> paths;
  if (which >= tensors.size() || tensors[which] < 0) return paths;
  for (const auto text : WordsOf(graph.tensors[tensors[which]]->name, ';')) {
    const Words parts = WordsOf(text, '/');
    if (parts.size() > 1) {
      paths.push_back(ParsePath(parts));
    } else if (paths.empty() && text.find('.') != std::string_view::npos) {
      paths.emplace_back();  // The model's own code, in no module.
    }
  }
  return paths;
}

// What is in the maker's name if it gives an operator with weights.
Words MakersOf(const std::string& type) {
  if (type == "FULLY_CONNECTED") return {"Linear", "Conv1D", "MatMul"};
  if (type == "DEPTHWISE_CONV_2D") return {"Conv", "conv", "depthwise"};
  if (type == "CONV_2D" || type == "CONV_3D" || type == "TRANSPOSE_CONV")
    return {"Conv", "conv"};
  return {};
}

// The layers that could have given a node with weights, likeliest first.
std::vector<std::string> LayersOf(const report::SubgraphT& graph,
                                  const report::NodeT& node,
                                  const std::vector<Path>& paths) {
  const Words makers = MakersOf(node.type);
  if (makers.empty()) return {};
  const auto layers_among = [&](const std::vector<Path>& among) {
    std::vector<std::string> layers;
    for (const Path& path : among) {
      if (std::any_of(makers.begin(), makers.end(), [&](auto maker) {
            return path.maker.find(maker) != std::string_view::npos;
          })) {
        layers.insert(path.is_torch ? layers.end() : layers.begin(),
                      path.module);
      }
    }
    return layers;
  };
  std::vector<std::string> layers = layers_among(paths);
  // The weights' name settles it, and is all there is for a model's output.
  std::vector<std::string> by_weights =
      layers_among(PathsOf(graph, node.inputs, 1));
  if (by_weights.size() == 1 &&
      (paths.empty() ||
       std::count(layers.begin(), layers.end(), by_weights[0]) > 0)) {
    return by_weights;
  }
  return layers;
}

std::string CommonModule(const std::string& a, const std::string& b) {
  const Words first = WordsOf(a, '.');
  const Words second = WordsOf(b, '.');
  const auto end =
      std::mismatch(first.begin(), first.end(), second.begin(), second.end());
  return fmt::format("{}", fmt::join(first.begin(), end.first, "."));
}

class Reader {
 public:
  explicit Reader(const report::SubgraphT& graph)
      : graph_(graph),
        producers_(graph.tensors.size()),
        consumers_(graph.tensors.size()) {
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      const report::NodeT& node = *graph.nodes[i];
      paths_.push_back(PathsOf(graph, node.outputs, 0));
      layers_.push_back(LayersOf(graph, node, paths_[i]));
      modules_.push_back(paths_[i].empty() ? "" : paths_[i][0].module);
      for (const int32_t tensor : node.inputs) {
        if (tensor >= 0) consumers_[tensor].push_back(i);
      }
      for (const int32_t tensor : node.outputs) {
        if (tensor >= 0) producers_[tensor].push_back(i);
      }
    }
  }

  std::vector<std::string> Run() && {
    GiveEachLayerOneNode();
    std::vector<std::string> modules = modules_;
    for (size_t i = 0; i < modules.size(); ++i) {
      if (layers_[i].empty() && paths_[i].size() > 1) modules[i] = Widened(i);
    }
    return modules;
  }

 private:
  void GiveEachLayerOneNode() {
    std::set<std::string> taken;
    for (const auto& layers : layers_) {
      if (layers.size() == 1) taken.insert(layers[0]);
    }
    for (size_t i = 0; i < layers_.size(); ++i) {
      const std::vector<std::string>& layers = layers_[i];
      if (layers.empty()) continue;
      const auto free = std::find_if(
          layers.begin(), layers.end(),
          [&](const auto& each) { return taken.count(each) == 0; });
      // All are taken if a layer is called twice.
      modules_[i] = free != layers.end() ? *free : layers[0];
      taken.insert(modules_[i]);
    }
  }

  bool Touches(const std::vector<int32_t>& tensors,
               const std::vector<std::vector<size_t>>& neighbours,
               const std::string& module) const {
    return std::any_of(tensors.begin(), tensors.end(), [&](int32_t tensor) {
      return tensor >= 0 &&
             std::any_of(neighbours[tensor].begin(), neighbours[tensor].end(),
                         [&](size_t node) { return modules_[node] == module; });
    });
  }

  // The first path is the node's own, unless the node lies between that module
  // and another that it names: then it may be either's.
  std::string Widened(size_t index) const {
    const report::NodeT& node = *graph_.nodes[index];
    std::string module = modules_[index];
    if (!Touches(node.inputs, producers_, module)) return module;
    for (const Path& path : paths_[index]) {
      if (Touches(node.outputs, consumers_, path.module))
        module = CommonModule(module, path.module);
    }
    return module;
  }

  const report::SubgraphT& graph_;
  // By tensor.
  std::vector<std::vector<size_t>> producers_;
  std::vector<std::vector<size_t>> consumers_;
  // By node.
  std::vector<std::vector<Path>> paths_;
  std::vector<std::vector<std::string>> layers_;
  std::vector<std::string> modules_;
};

}  // namespace

std::vector<std::string> ModulePathsOf(const report::SubgraphT& graph) {
  return Reader(graph).Run();
}

}  // namespace opscope::analysis
