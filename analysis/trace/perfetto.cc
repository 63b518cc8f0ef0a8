#include "opscope/analysis/trace/perfetto.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "opscope/analysis/findings/diagnosis.h"
#include "opscope/analysis/trace/arrows.h"
#include "opscope/analysis/trace/perfetto_writer.h"
#include "opscope/analysis/trace/replay.h"

namespace opscope::analysis {
namespace {

using report::TraceKind;
using Slice = PerfettoWriter::Slice;
using Track = PerfettoWriter::Track;

void AddInference(PerfettoWriter& writer, Track track, Slice inference,
                  const std::vector<OperatorSlice>& operators) {
  const uint64_t start_ns = inference.start_ns;
  // By depth; each slice is held inside its parent, whatever was rounded.
  std::vector<uint64_t> ends = {*inference.ns};
  writer.Add(track, std::move(inference));
  for (const OperatorSlice& each : operators) {
    ends.resize(each.depth + 1);
    const uint64_t start = std::min(each.start_ns, ends.back());
    ends.push_back(std::min(start + each.ns, ends.back()));
    const bool is_kernel = each.kind == OperatorSlice::Kind::kKernel;
    Slice slice = {each.title,
                   is_kernel                                 ? "kernel"
                   : each.kind == OperatorSlice::Kind::kNode ? "operator"
                                                             : "partition",
                   start_ns + start, ends.back() - start};
    if (!each.node.empty()) slice.notes.emplace_back("node", each.node);
    if (is_kernel) slice.notes.emplace_back("placement", "reconstructed");
    writer.Add(track, std::move(slice));
  }
}

class Exporter {
 public:
  explicit Exporter(const report::ReportT& report) : report_(report) {}

  std::string Run() && {
    for (const auto& pipeline : report_.pipelines) {
      for (const auto& capture : pipeline->captures)
        NoteClocks(capture->clocks.get());
    }
    for (const auto& model : report_.models) NoteClocks(ClocksOf(*model));
    for (const auto& pipeline : report_.pipelines) {
      for (const auto& capture : pipeline->captures)
        AddCapture(pipeline->name, Replay(*capture));
    }
    for (const ModelSummary& summary : Summarize(report_)) AddModel(summary);
    return std::move(writer_).Finish(clocks_);
  }

 private:
  template <typename Key, typename Function>
  static Track Cached(std::map<Key, Track>& tracks, const Key& key,
                      Function add) {
    const auto known = tracks.find(key);
    return known != tracks.end() ? known->second : tracks[key] = add();
  }

  // Null for a sum of launches, whose inferences may be any process's.
  const report::ClocksT* ClocksOf(const report::ModelT& model) const {
    return model.memory && report_.launch != 0 ? model.memory->clocks.get()
                                               : nullptr;
  }

  void NoteClocks(const report::ClocksT* clocks) {
    if (clocks != nullptr &&
        (clocks_ == nullptr || clocks->unix_ns > clocks_->unix_ns))
      clocks_ = clocks;
  }

  // What follows is of this process, and has times on its clock.
  void EnterProcess(uint64_t launch, const report::ClocksT* clocks,
                    const std::string& name) {
    // A real process is left the name that a system trace gives it.
    process_ = Cached(processes_, std::pair(launch, clocks != nullptr), [&] {
      return clocks != nullptr ? writer_.AddProcess("", clocks->process_id)
                               : writer_.AddProcess(name, std::nullopt);
    });
    group_ = writer_.AddTrack(process_, name);
    named_.clear();
    // Other launches are placed by the date, as the machine may have restarted.
    writer_.SetShift(clocks_ == nullptr  ? 0
                     : clocks == nullptr ? clocks_->boot_ns - clocks_->unix_ns
                     : clocks->process_id == clocks_->process_id
                         ? clocks->boot_ns - clocks->own_ns
                         : clocks->unix_ns - clocks->own_ns + clocks_->boot_ns -
                               clocks_->unix_ns);
  }

  Track ThreadTrack(const Replay& replay, uint32_t id) {
    return Cached(threads_, std::pair(process_, id), [&] {
      const auto& threads = replay.capture.threads;
      const auto known =
          std::find_if(threads.begin(), threads.end(),
                       [&](const auto& t) { return t->id == id; });
      return writer_.AddThread(process_, id,
                               known != threads.end() ? (*known)->name : "");
    });
  }

  Track NamedTrack(const std::string& name, bool is_counter) {
    return Cached(named_, std::pair(is_counter, name), [&] {
      return is_counter ? writer_.AddCounter(group_, name,
                                             PerfettoWriter::Unit::kCount)
                        : writer_.AddTrack(group_, name);
    });
  }

  const OperatorNamer& NamerOf(uint64_t plan_key) {
    const auto [namer, added] = namers_.try_emplace(plan_key);
    for (size_t i = 0; added && i < report_.models.size(); ++i) {
      for (const auto& plan : report_.models[i]->plans) {
        if (plan->key == plan_key)
          namer->second = OperatorNamer(*report_.models[i], *plan);
      }
    }
    return namer->second;
  }

  void AddCapture(const std::string& name, const Replay& replay) {
    EnterProcess(replay.capture.launch, replay.capture.clocks.get(), name);
    Arrows arrows(replay, last_arrow_);
    const auto of_frame = [&](Slice slice, int64_t frame, Arrows::Ends& ends) {
      slice.notes.emplace_back("pipeline", name);
      slice.notes.emplace_back("frame", std::to_string(frame));
      slice.arrows_out = std::move(ends.out);
      slice.arrows_in = std::move(ends.in);
      return slice;
    };
    uint64_t end_ns = 0;
    for (const report::TraceEvent& event : replay.events)
      end_ns = std::max(end_ns, event.ns());
    for (size_t i = 0; i < replay.works.size(); ++i) {
      const Work& work = replay.works[i];
      const bool is_task = work.is_task();
      Slice slice = {replay.StageName(work.stage), is_task ? "task" : "stage",
                     work.start_ns,
                     work.finish_ns.value_or(end_ns) - work.start_ns};
      if (!work.finish_ns) slice.notes.emplace_back("end", "not seen");
      if (work.kind == TraceKind::OpenBegin ||
          work.kind == TraceKind::CloseBegin) {
        slice.name +=
            work.kind == TraceKind::OpenBegin ? " (open)" : " (close)";
      } else {
        slice = of_frame(std::move(slice), work.frame, arrows.of_works[i]);
      }
      writer_.Add(is_task ? NamedTrack(replay.Label(work.lane), false)
                  : work.has_token
                      ? NamedTrack(replay.StageName(work.stage), false)
                      : ThreadTrack(replay, work.thread),
                  std::move(slice));
    }
    for (const NestedInference& inference : replay.inferences) {
      const OperatorNamer& namer = NamerOf(inference.plan_key);
      AddInference(
          writer_, ThreadTrack(replay, inference.thread),
          {namer.model_name().empty() ? "inference" : namer.model_name(),
           "inference", inference.start_ns, inference.ns},
          namer.Resolve(inference.spans));
    }
    for (size_t i = 0; i < replay.events.size(); ++i) {
      const report::TraceEvent& event = replay.events[i];
      const auto instant = [&](std::string text) {
        writer_.Add(ThreadTrack(replay, event.thread()),
                    of_frame({std::move(text), "frame", event.ns()},
                             event.frame(), arrows.of_events[i]));
      };
      const auto count = [&](const std::string& counter) {
        writer_.AddValue(NamedTrack(counter, true), event.ns(), event.value());
      };
      if (event.kind() == TraceKind::Drop)
        instant("dropped: " + replay.Label(event.other()));
      if (event.kind() == TraceKind::Deliver) instant("delivered");
      if (event.kind() == TraceKind::Emit && !replay.work_of[i])
        instant("emitted on " + replay.StreamName(event.other()));
      if (event.kind() == TraceKind::Consume && arrows.of_events.count(i) > 0)
        instant("consumed from " + replay.StreamName(event.other()));
      if (event.kind() == TraceKind::Queue)
        count(replay.StreamName(event.other()) + " depth");
      if (event.kind() == TraceKind::Throttle)
        count(replay.StageName(event.stage()) + " throttled");
    }
  }

  void AddModel(const ModelSummary& summary) {
    EnterProcess(report_.launch, ClocksOf(*summary.model), summary.model->name);
    for (const KeptInference& kept : KeptInferencesOf(summary)) {
      const report::TimelineT& timeline = *kept.timeline;
      const std::string why = NameOf(timeline.kept);
      Slice slice = {summary.model->name, "inference", timeline.start_unix_ns,
                     timeline.ns};
      if (!kept.cause.empty()) slice.notes.emplace_back("cause", kept.cause);
      if (!kept.detail.empty()) slice.notes.emplace_back("detail", kept.detail);
      if (timeline.is_partial) slice.notes.emplace_back("operators", "in part");
      AddInference(writer_, NamedTrack(why, false), std::move(slice),
                   kept.slices);
    }
    const report::MemoryHistoryT* history = summary.model->memory.get();
    if (history == nullptr) return;
    for (const auto* curve : {&history->process, &history->dynamic}) {
      if (curve->empty()) continue;
      const Track counter = writer_.AddCounter(
          group_,
          curve == &history->process ? "process memory" : "dynamic tensors",
          PerfettoWriter::Unit::kBytes);
      for (const report::MemorySample& sample : *curve) {
        writer_.AddValue(counter, history->start_unix_ns + sample.ns(),
                         static_cast<int64_t>(sample.high()));
      }
    }
  }

  const report::ReportT& report_;
  PerfettoWriter writer_;
  Track process_ = 0;
  // The latest, or null.
  const report::ClocksT* clocks_ = nullptr;
  // Holds the tracks of one pipeline or model.
  Track group_ = 0;
  uint64_t last_arrow_ = 0;
  std::map<std::pair<uint64_t, bool>, Track> processes_;
  std::map<std::pair<Track, uint32_t>, Track> threads_;
  std::map<std::pair<bool, std::string>, Track> named_;
  std::map<uint64_t, OperatorNamer> namers_;
};

}  // namespace

std::string RenderPerfetto(const report::ReportT& report) {
  return Exporter(report).Run();
}

}  // namespace opscope::analysis
