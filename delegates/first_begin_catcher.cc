#include "opscope/delegates/first_begin_catcher.h"

#include "opscope/delegates/libraries.h"
#include "opscope/delegates/partition_labels.h"
#include "opscope/delegates/subgraph_profiler.h"

namespace opscope::delegates {
namespace {

runtime::SubgraphAwareProfiler& RuntimeProfilerOf(
    const SubgraphProfiler& subgraph_profiler) {
  return *reinterpret_cast<runtime::SubgraphAwareProfiler*>(
      subgraph_profiler.next());
}

}  // namespace

void FirstBeginCatcher::Install(SubgraphProfiler& subgraph_profiler,
                                PartitionLabels& labels) {
  runtime::SubgraphAwareProfiler& theirs = RuntimeProfilerOf(subgraph_profiler);
  if (LibraryOf(theirs.vtable) !=
          RuntimeLibraryOf(*subgraph_profiler.live().context()) ||
      theirs.subgraph != subgraph_profiler.index() || theirs.root == nullptr ||
      theirs.root == static_cast<Profiler*>(this)) {
    return;
  }
  subgraph_profiler_ = &subgraph_profiler;
  labels_ = &labels;
  root_ = static_cast<Profiler*>(theirs.root);
  theirs.root = static_cast<Profiler*>(this);
}

uint32_t FirstBeginCatcher::BeginEvent(const char* tag, EventType type,
                                       int64_t node, int64_t subgraph) {
  // A delegate's own begins come through the subgraph profiler.
  if (type == EventType::OPERATOR_INVOKE_EVENT &&
      SubgraphProfiler::Current() != subgraph_profiler_) {
    RuntimeProfilerOf(*subgraph_profiler_).root = root_;
    labels_->Apply(*subgraph_profiler_);
    const LiveNode begun =
        subgraph_profiler_->live().NodeAt(static_cast<int32_t>(node));
    if (begun.is_partition() && begun.registration->custom_name != nullptr)
      tag = begun.registration->custom_name;
  }
  return root_->BeginEvent(tag, type, node, subgraph);
}

}  // namespace opscope::delegates
