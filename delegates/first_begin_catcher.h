// A resize makes a subgraph's partitions anew, and nothing of ours runs between
// that and their first begin, so they would run once without a label. This
// steps in front of the interpreter's own profiler for that one begin, and
// labels them.

#ifndef OPSCOPE_DELEGATES_FIRST_BEGIN_CATCHER_H_
#define OPSCOPE_DELEGATES_FIRST_BEGIN_CATCHER_H_

#include <cstdint>

#include "opscope/profiling/profiler.h"

namespace opscope::delegates {

class PartitionLabels;
class SubgraphProfiler;

// It belongs to the thread that runs the subgraph profiler's interpreter.
class FirstBeginCatcher final : public Profiler {
 public:
  // Inside the probe's Prepare. Does nothing if the runtime's profiler is not
  // laid out as expected.
  void Install(SubgraphProfiler& subgraph_profiler, PartitionLabels& labels);

  uint32_t BeginEvent(const char* tag, EventType type, int64_t node,
                      int64_t subgraph) override;
  void EndEvent(uint32_t handle, int64_t first, int64_t second) override {
    root_->EndEvent(handle, first, second);
  }
  void EndEvent(uint32_t handle) override { root_->EndEvent(handle); }
  void AddEvent(const char* tag, EventType type, uint64_t metric, int64_t node,
                int64_t subgraph) override {
    root_->AddEvent(tag, type, metric, node, subgraph);
  }
  void AddEventWithData(const char* tag, EventType type,
                        const void* data) override {
    root_->AddEventWithData(tag, type, data);
  }

 private:
  SubgraphProfiler* subgraph_profiler_ = nullptr;
  PartitionLabels* labels_ = nullptr;
  Profiler* root_ = nullptr;
};

}  // namespace opscope::delegates

#endif  // OPSCOPE_DELEGATES_FIRST_BEGIN_CATCHER_H_
