#include "opscope/delegates/probe.h"

#include <algorithm>
#include <new>

#include "opscope/platform/clock.h"

namespace opscope::delegates {

Probe::Probe(Catalog& catalog, std::string_view runtime_version,
             ProbeListener& listener, std::atomic<uint32_t>& fast_path)
    : shared_{catalog, listener, fast_path, std::string(runtime_version)} {
  delegate_.data = this;
  delegate_.prepare = &Prepare;
  // Without this flag the runtime would allocate the graph and freeze it.
  delegate_.flags = runtime::kAllowDynamicTensors;
}

std::vector<const profiling::SubgraphPlacement*> Probe::LatestPlacements()
    const {
  const std::lock_guard lock(mutex_);
  if (views_.empty()) return {};
  return views_.back()->Placements();
}

// Always succeeds: a failure would remove the app's delegates.
runtime::Status Probe::Prepare(runtime::Context* context,
                               runtime::Delegate* delegate) {
  auto& probe = *static_cast<Probe*>(delegate->data);
  GpuGuard::ShowProfilerOf(context);
  const SubgraphProfiler::Identity identity =
      SubgraphProfiler::Identify(context, probe.shared_);
  if (identity.subgraph_profiler != nullptr) {
    // Delegates are being applied again.
    identity.subgraph_profiler->view().MarkStale(*identity.subgraph_profiler);
    probe.labels_.ApplyAtNextBegin(*identity.subgraph_profiler,
                                   probe.is_shared());
    return runtime::kOk;
  }
  if (identity.subgraph < 0) return runtime::kOk;  // The struct was replaced.
  void* const original = context->profiler;
  try {
    if (identity.subgraph < profiling::kMaxSubgraphs) {
      probe.AddSubgraph(context, static_cast<int32_t>(identity.subgraph));
    }
  } catch (const std::bad_alloc&) {
    context->profiler = original;
    if (identity.subgraph == 0) probe.is_blind_ = true;
    probe.shared_.listener.OnOutOfMemory();
  }
  // Without a subgraph profiler there is no guard, so delegates must not see a
  // profiler.
  if (context->profiler == original) context->profiler = nullptr;
  return runtime::kOk;
}

void Probe::AddSubgraph(runtime::Context* context, int32_t index) {
  const std::lock_guard lock(mutex_);
  if (index == 0) return StartView(context).AddSubgraph(context, index);
  // The runtime goes through an interpreter's subgraphs in order.
  const auto building =
      std::find_if(views_.rbegin(), views_.rend(), [](const auto& view) {
        return view->building_thread == platform::CurrentThread();
      });
  if (building != views_.rend() &&
      (*building)->subgraph_count() <= static_cast<size_t>(index)) {
    (*building)->AddSubgraph(context, index);
  }
}

InterpreterView& Probe::StartView(const runtime::Context* primary) {
  const uintptr_t thread = platform::CurrentThread();
  for (const auto& view : views_) {
    if (view->building_thread == thread) view->building_thread = 0;
  }
  // An interpreter whose address has been reused is gone. The first view stays,
  // since threads may hold a pointer to it.
  const auto is_gone = [&](const std::unique_ptr<InterpreterView>& view) {
    const SubgraphProfiler* first = view->ProfilerOf(0);
    if (first != nullptr && first->live().context() != primary) return false;
    labels_.Forget(*view);
    return true;
  };
  if (is_shared() && !views_.empty()) {
    views_.erase(std::remove_if(views_.begin() + 1, views_.end(), is_gone),
                 views_.end());
  }
  InterpreterView& view =
      *views_.emplace_back(std::make_unique<InterpreterView>(shared_, labels_));
  view.building_thread = thread;
  if (views_.size() == 1) {
    first_view_.store(&view, std::memory_order_release);
  } else {
    is_shared_ = true;  // Even if the builder did not say so.
  }
  return view;
}

}  // namespace opscope::delegates
