// Guards the partitions of interpreters that share one telemetry struct.
//
// A begin does not say whose it is, but it carries the address of its node's
// name. So each partition that must be hidden from gets a copy of its name,
// whose address leads back to its subgraph.

#ifndef OPSCOPE_DELEGATES_PARTITION_LABELS_H_
#define OPSCOPE_DELEGATES_PARTITION_LABELS_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "opscope/delegates/first_begin_catcher.h"
#include "opscope/profiling/append_only_list.h"

namespace opscope::delegates {

class InterpreterView;
class SubgraphProfiler;

// Thread-safe, and never blocks. It must outlive the use of the interpreters.
class PartitionLabels {
 public:
  // For a callback of the subgraph profiler's interpreter, once its partitions
  // have changed.
  void Apply(SubgraphProfiler& subgraph_profiler) noexcept;
  // Inside the probe's Prepare, when the subgraph profiler's delegates are
  // applied again. Unless `is_shared` already, it takes care only of those that
  // must never see us.
  void ApplyAtNextBegin(SubgraphProfiler& subgraph_profiler, bool is_shared);
  // Its interpreter is gone.
  void Forget(const InterpreterView& view);

  // At a node's begin: hides the profiler if `name` is a label, and then
  // returns its number, below 2^30, for the node's end.
  std::optional<uint32_t> Mute(const char* name, int64_t node) const;
  void Unmute(uint32_t number) const;

 private:
  struct Label {
    // Null while it is free.
    std::atomic<SubgraphProfiler*> subgraph_profiler{nullptr};
    uint32_t number = 0;
    std::string name;
    FirstBeginCatcher catcher;
  };

  const Label* FindOrAdd(SubgraphProfiler& subgraph_profiler,
                         std::string_view name);

  profiling::AppendOnlyList<Label> labels_{1 << 30};
};

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_PARTITION_LABELS_H_
