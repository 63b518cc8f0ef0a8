#include "opscope/delegates/partition_labels.h"

#include <new>

#include "opscope/delegates/partition_map.h"
#include "opscope/delegates/subgraph_profiler.h"
#include "opscope/profiling/limits.h"

namespace opscope::delegates {

const PartitionLabels::Label* PartitionLabels::FindOrAdd(
    SubgraphProfiler& subgraph_profiler, std::string_view name) {
  const auto is_own = [&](const Label& label) {
    return label.subgraph_profiler == &subgraph_profiler && label.name == name;
  };
  const auto take = [&](Label& label) {
    SubgraphProfiler* nobody = nullptr;
    return label.name == name &&
           label.subgraph_profiler.compare_exchange_strong(nobody,
                                                           &subgraph_profiler);
  };
  if (const Label* own = labels_.Find(is_own)) return own;
  if (const Label* free = labels_.Find(take)) return free;
  return labels_.Add([&](Label& label, uint32_t number) {
    label.name = name;
    label.number = number;
    label.subgraph_profiler = &subgraph_profiler;
  });
}

void PartitionLabels::Apply(SubgraphProfiler& subgraph_profiler) noexcept try {
  if (subgraph_profiler.live().is_intercepted())
    return;  // An interceptor is told the context.
  for (const int32_t index :
       runtime::Ints(subgraph_profiler.live().ExecutionPlan())) {
    const LiveNode node = subgraph_profiler.live().NodeAt(index);
    if (!node.is_partition()) continue;
    const std::string_view name = DelegateNameOf(node);
    if (ExposureOf(name) == Exposure::kAlways) continue;
    if (const Label* label = FindOrAdd(subgraph_profiler, name))
      node.registration->custom_name = label->name.c_str();
  }
} catch (const std::bad_alloc&) {
  return;  // It matters only if another interpreter comes.
}

void PartitionLabels::ApplyAtNextBegin(SubgraphProfiler& subgraph_profiler,
                                       bool is_shared) {
  Label* label = labels_.Find([&](const Label& each) {
    return each.subgraph_profiler == &subgraph_profiler &&
           (is_shared || ExposureOf(each.name) == Exposure::kNever);
  });
  if (label != nullptr) label->catcher.Install(subgraph_profiler, *this);
}

void PartitionLabels::Forget(const InterpreterView& view) {
  labels_.ForEach([&](Label& label) {
    const SubgraphProfiler* subgraph_profiler = label.subgraph_profiler;
    if (subgraph_profiler != nullptr && &subgraph_profiler->view() == &view)
      label.subgraph_profiler = nullptr;
  });
}

std::optional<uint32_t> PartitionLabels::Mute(const char* name,
                                              int64_t node) const {
  const Exposure exposure = ExposureOf(profiling::BoundedName(name));
  if (exposure == Exposure::kAlways) return std::nullopt;
  const Label* label = labels_.Find(
      [&](const Label& each) { return each.name.c_str() == name; });
  if (label == nullptr) return std::nullopt;
  label->subgraph_profiler.load()->Mute(static_cast<int32_t>(node), exposure);
  return label->number;
}

void PartitionLabels::Unmute(uint32_t number) const {
  if (const Label* label = labels_.Find(
          [&](const Label& each) { return each.number == number; }))
    label->subgraph_profiler.load()->Unmute();
}

}  // namespace opscope::delegates
