#include "opscope/delegates/interpreter_view.h"

#include <new>
#include <utility>

#include "opscope/delegates/memory_plan.h"
#include "opscope/delegates/probe.h"
#include "opscope/report/hash.h"
#include "opscope/runtime/names.h"

namespace opscope::delegates {
namespace {

using profiling::Layout;
using profiling::Plan;
using runtime::Ints;

uint64_t HashInputShapes(const Tap& tap, const Layout& layout) {
  report::Hasher hash;
  for (const int32_t input : layout.graph->description.inputs) {
    hash.AddInts(Ints(tap.live().TensorAt(input).dims));
  }
  return hash.value();
}

report::List<report::InputShapeT> ReadInputShapes(const Tap& tap) {
  report::List<report::InputShapeT> shapes;
  for (const int32_t input : tap.layout()->graph->description.inputs) {
    const Ints dims(tap.live().TensorAt(input).dims);
    report::InputShapeT& shape = report::Append(shapes);
    shape.tensor = input;
    shape.shape.assign(dims.begin(), dims.end());
  }
  return shapes;
}

std::unique_ptr<Plan::Observed> Observe(const Tap& tap, const Layout& layout) {
  auto observed = std::make_unique<Plan::Observed>();
  observed->memory = ReadMemoryPlan(tap.live(), layout);
  for (const auto& tensor : observed->memory.tensors) {
    if (tensor.storage == report::Storage::Dynamic) {
      observed->dynamic_tensors.push_back(tensor.index);
      observed->resizes = observed->resizes ||
                          tap.live().TensorAt(tensor.index).allocation_type ==
                              runtime::kDynamic;
    }
  }
  observed->chain_lengths.resize(layout.order.size());
  uint32_t length = 0;
  for (auto at = static_cast<int32_t>(layout.order.size()); at-- > 0;) {
    if (InterpreterView::HiddenWorkFollows(tap, layout.order[at])) length = 0;
    length = layout.PartitionAt(at) != nullptr ? 0 : length + 1;
    observed->chain_lengths[at] = length;
  }
  return observed;
}

}  // namespace

void InterpreterView::AddSubgraph(runtime::Context* context, int32_t index) {
  if (taps_.size() <= static_cast<size_t>(index)) taps_.resize(index + 1);
  taps_[index] = std::make_unique<Tap>(*this, context, index);
  Tap& tap = *taps_[index];
  Catalog& catalog = probe_.catalog();
  try {
    if (const profiling::Graph* graph = catalog.InternGraph(tap.live())) {
      tap.undelegated_layout_ = catalog.InternLayout(tap.live(), *graph);
      tap.layout_ = tap.undelegated_layout_;
    }
  } catch (const std::bad_alloc&) {
    tap.layout_ = nullptr;  // The tap stays, for its guard.
  }
}

void InterpreterView::MarkStale(Tap& tap) {
  tap.stale_ = stale_ = true;
  CloseFastPath();
}

void InterpreterView::MarkAllStale() {
  for (const auto& tap : taps_) {
    if (tap != nullptr) MarkStale(*tap);
  }
}

void InterpreterView::CloseFastPath() { probe_.CloseFastPath(); }

void InterpreterView::Rescan(Tap& tap) noexcept {
  tap.stale_ = false;
  plan_ = nullptr;
  tap.gpu_guard().ShowProfiler();
  probe_.labels().Apply(tap);
  if (tap.undelegated_layout_ == nullptr) {
    RestoreBrackets(tap.live(), Ints(tap.live().ExecutionPlan()));
    return;
  }
  try {
    tap.layout_ = probe_.catalog().InternLayout(
        tap.live(), *tap.undelegated_layout_->graph);
  } catch (const std::bad_alloc&) {
    tap.layout_ = nullptr;
  }
}

const Plan& InterpreterView::PlanFor(int64_t subgraph) noexcept {
  Tap* entry = TapOf(subgraph);
  if (entry != nullptr && entry->undelegated_layout_ != nullptr) {
    const uint64_t shapes =
        HashInputShapes(*entry, *entry->undelegated_layout_);
    // A resize can repartition the graph with no word to the probe.
    if (std::exchange(entry->input_shapes_, shapes) != shapes)
      MarkStale(*entry);
  }
  if (std::exchange(stale_, false)) {
    for (const auto& tap : taps_) {
      if (tap != nullptr && tap->stale_) Rescan(*tap);
    }
  }
  if (plan_ == nullptr || plan_->description.entry_subgraph != subgraph) {
    try {
      plan_ = entry != nullptr ? FindOrAddPlan(*entry) : nullptr;
    } catch (const std::bad_alloc&) {
      plan_ = nullptr;
    }
  }
  return plan_ != nullptr ? *plan_ : probe_.catalog().unknown_plan();
}

const Plan* InterpreterView::FindOrAddPlan(const Tap& entry) {
  report::Hasher any_shapes;
  Catalog& catalog = probe_.catalog();
  const int32_t threads = entry.live().context()->recommended_num_threads;
  any_shapes.Add(probe_.runtime_version())
      .Add(catalog.expected_delegate())
      .Add(probe_.blind_spots())
      .Add(entry.index())
      .Add(threads);
  for (size_t i = 0; i < taps_.size(); ++i) {
    if (LayoutAt(i) == nullptr) return nullptr;
    any_shapes.Add(LayoutAt(i)->key);
  }
  uint64_t key = report::Hasher(any_shapes).Add(entry.input_shapes_).value();
  if (const Plan* known = catalog.FindPlan(key)) return known;

  report::PlanT description;
  if (catalog.has_room_for_shapes()) {
    description.inputs = ReadInputShapes(entry);
  } else {
    key = any_shapes.value();
    if (const Plan* known = catalog.FindPlan(key)) return known;
    if (!catalog.has_room_for_plans()) return nullptr;
    description.shapes_vary = true;
  }
  description.key = key;
  description.runtime_version = probe_.runtime_version();
  description.expected_delegate = catalog.expected_delegate();
  description.entry_subgraph = entry.index();
  description.threads = threads;
  description.blind_spots = probe_.blind_spots();
  WeightsCounter weights;
  for (const auto& tap : taps_) {
    if (tap != nullptr) weights.Add(tap->live());
  }
  description.weights_bytes = weights.Total();
  return catalog.AddPlan(std::move(description), any_shapes.value(), Layouts());
}

InterpreterView::Run InterpreterView::CountRun(const Plan& plan) {
  uint8_t& runs = runs_[plan.id];
  const Run run = {!std::exchange(has_run_, true), runs};
  if (runs < UINT8_MAX) ++runs;
  return run;
}

uint32_t InterpreterView::RunsOfPlacement(const Plan& plan) const {
  uint32_t runs = 0;
  probe_.catalog().ForEachPlan([&](const Plan& other) {
    if (other.placement_key == plan.placement_key) runs += runs_[other.id];
  });
  return runs;
}

InterpreterView::Delegation InterpreterView::OnDelegation(
    Tap& tap, uint32_t code) noexcept {
  Delegation delegation;
  delegation.ordinal = tap.delegations_++;
  if (delegation.ordinal == 0) return delegation;
  if (std::exchange(delegate_is_named_, false))
    delegation.delegate = delegate_name_;
  const Layout* before = tap.layout();
  Rescan(tap);
  if (code == runtime::kDelegateError) {
    // The runtime is about to remove every delegate from every subgraph.
    for (const auto& other : taps_) {
      if (other != nullptr) other->layout_ = other->undelegated_layout_;
    }
    MarkAllStale();
  }
  if (before == nullptr || tap.layout() == nullptr) return delegation;
  for (const auto& step : tap.layout()->description.steps) {
    if (!step->partition) ++delegation.left;
    if (!step->partition || before->PositionOf(step->node) >= 0) continue;
    delegation.delegate = step->partition->delegate;
    delegation.claimed += step->partition->nodes.size();
    if (delegation.delegate == runtime::kXnnpackDelegate &&
        code == runtime::kOk) {
      tap.xnnpack_timers_.Find(tap.live().NodeAt(step->node).node->user_data,
                               probe_.runtime_version());
    }
  }
  return delegation;
}

void InterpreterView::NameDelegate(std::string_view name) noexcept {
  try {
    delegate_name_ = name;
    delegate_is_named_ = true;
  } catch (const std::bad_alloc&) {
    delegate_is_named_ = false;
  }
}

void InterpreterView::OnGpuDelegatePrepared(Tap& tap) {
  NameDelegate(runtime::kGpuDelegate);
  tap.gpu_guard().HideProfiler();
  MarkStale(tap);
}

void InterpreterView::OnSubgraphRan(
    const Tap& tap, const Plan& plan,
    profiling::MemoryHistory* history) noexcept {
  if (static_cast<size_t>(tap.index()) >= plan.subgraphs.size()) return;
  const Plan::Subgraph& subgraph = plan.subgraphs[tap.index()];
  const auto* observed = subgraph.observed.load(std::memory_order_acquire);
  try {
    if (observed == nullptr) {
      if (tap.stale_ || tap.layout() != subgraph.layout) return;
      auto first = Observe(tap, *subgraph.layout);
      if (subgraph.observed.compare_exchange_strong(observed, first.get())) {
        observed = first.release();
      }
    }
    if (history == nullptr) return;
    resizes_ = resizes_ || observed->resizes;
    if (resizes_) NoteArenaExtent(tap.live(), *observed);
    if (observed->dynamic_tensors.empty()) return;
    report::Ensure(dynamic_watch_)
        .OnSubgraphRan(tap.live(), tap.index(), *observed, *history);
  } catch (const std::bad_alloc&) {
    return;  // It stays unknown, and the next run tries again.
  }
}

bool InterpreterView::HiddenWorkFollows(const Tap& tap, int32_t node) {
  const Layout* layout = tap.layout();
  const int32_t position = layout != nullptr ? layout->PositionOf(node) : -1;
  if (position < 0 || tap.stale_) return true;
  if (static_cast<size_t>(position) + 1 == layout->description.steps.size()) {
    return false;
  }
  if (layout->IsUnbracketedAt(position + 1)) return true;
  // The nodes behind a dynamic tensor are prepared during the inference.
  for (const int32_t output : Ints(tap.live().NodeAt(node).node->outputs)) {
    if (output >= 0 &&
        tap.live().TensorAt(output).allocation_type == runtime::kDynamic) {
      return true;
    }
  }
  return false;
}

const Layout* InterpreterView::LayoutAt(size_t subgraph) const {
  return taps_[subgraph] != nullptr ? taps_[subgraph]->layout()
                                    : &probe_.catalog().empty_layout();
}

uint64_t InterpreterView::fingerprint() const {
  report::Hasher hash;
  for (size_t i = 0; i < taps_.size(); ++i) {
    if (LayoutAt(i) == nullptr) return 0;
    hash.Add(LayoutAt(i)->graph->key);
  }
  return hash.value();
}

std::vector<const Layout*> InterpreterView::Layouts() const {
  std::vector<const Layout*> layouts(taps_.size());
  for (size_t i = 0; i < taps_.size(); ++i) {
    layouts[i] = LayoutAt(i);
    if (layouts[i] == nullptr) return {};
  }
  return layouts;
}

}  // namespace opscope::delegates
