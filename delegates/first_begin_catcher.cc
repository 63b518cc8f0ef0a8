#include "opscope/delegates/first_begin_catcher.h"

#include "opscope/delegates/libraries.h"
#include "opscope/delegates/partition_labels.h"
#include "opscope/delegates/tap.h"

namespace opscope::delegates {
namespace {

runtime::SubgraphProfiler& RuntimeProfilerOf(const Tap& tap) {
  return *reinterpret_cast<runtime::SubgraphProfiler*>(tap.next());
}

}  // namespace

void FirstBeginCatcher::Install(Tap& tap, PartitionLabels& labels) {
  runtime::SubgraphProfiler& theirs = RuntimeProfilerOf(tap);
  if (LibraryOf(theirs.vtable) != RuntimeLibraryOf(*tap.live().context()) ||
      theirs.subgraph != tap.index() || theirs.root == nullptr ||
      theirs.root == static_cast<Profiler*>(this)) {
    return;
  }
  tap_ = &tap;
  labels_ = &labels;
  root_ = static_cast<Profiler*>(theirs.root);
  theirs.root = static_cast<Profiler*>(this);
}

uint32_t FirstBeginCatcher::BeginEvent(const char* tag, EventType type,
                                       int64_t node, int64_t subgraph) {
  // A delegate's own begins come through the tap.
  if (type == EventType::OPERATOR_INVOKE_EVENT && Tap::Current() != tap_) {
    RuntimeProfilerOf(*tap_).root = root_;
    labels_->Apply(*tap_);
    const LiveNode begun = tap_->live().NodeAt(static_cast<int32_t>(node));
    if (begun.is_partition() && begun.registration->custom_name != nullptr)
      tag = begun.registration->custom_name;
  }
  return root_->BeginEvent(tag, type, node, subgraph);
}

}  // namespace opscope::delegates
