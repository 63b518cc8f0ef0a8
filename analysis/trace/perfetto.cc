#include "opscope/analysis/trace/perfetto.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "opscope/analysis/findings/diagnosis.h"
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
        AddCapture(pipeline->name, Replay(*capture));
    }
    for (const ModelSummary& summary : Summarize(report_)) AddModel(summary);
    return std::move(writer_).Finish();
  }

 private:
  template <typename Key, typename Function>
  static Track Cached(std::map<Key, Track>& tracks, const Key& key,
                      Function add) {
    const auto known = tracks.find(key);
    return known != tracks.end() ? known->second : tracks[key] = add();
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
    return Cached(named_, std::pair(process_, name), [&] {
      return is_counter ? writer_.AddCounter(process_, name,
                                             PerfettoWriter::Unit::kCount)
                        : writer_.AddTrack(process_, name);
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
    process_ = Cached(processes_, replay.capture.launch,
                      [&] { return writer_.AddProcess(name); });
    std::map<int64_t, uint64_t> flows;
    const auto of_frame = [&](Slice slice, int64_t frame) {
      slice.notes.emplace_back("frame", std::to_string(frame));
      slice.flow = flows.try_emplace(frame, ++last_flow_).first->second;
      return slice;
    };
    uint64_t end_ns = 0;
    for (const report::TraceEvent& event : replay.events)
      end_ns = std::max(end_ns, event.ns());
    for (const Work& work : replay.works) {
      const bool is_task = work.kind == TraceKind::TaskBegin;
      Slice slice = {replay.StageName(work.stage), is_task ? "task" : "stage",
                     work.start_ns,
                     work.finish_ns.value_or(end_ns) - work.start_ns};
      if (!work.finish_ns) slice.notes.emplace_back("end", "not seen");
      if (work.kind == TraceKind::OpenBegin ||
          work.kind == TraceKind::CloseBegin) {
        slice.name +=
            work.kind == TraceKind::OpenBegin ? " (open)" : " (close)";
      } else {
        slice = of_frame(std::move(slice), work.frame);
      }
      writer_.Add(is_task ? NamedTrack(replay.Label(work.lane), false)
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
    for (const report::TraceEvent& event : replay.events) {
      const auto instant = [&](std::string text) {
        writer_.Add(
            ThreadTrack(replay, event.thread()),
            of_frame({std::move(text), "frame", event.ns()}, event.frame()));
      };
      const auto count = [&](const std::string& counter) {
        writer_.AddValue(NamedTrack(counter, true), event.ns(), event.value());
      };
      if (event.kind() == TraceKind::Drop)
        instant("dropped: " + replay.Label(event.other()));
      if (event.kind() == TraceKind::Deliver) instant("delivered");
      if (event.kind() == TraceKind::Emit && event.stage() == 0)
        instant("emitted on " + replay.StreamName(event.other()));
      if (event.kind() == TraceKind::Queue)
        count(replay.StreamName(event.other()) + " depth");
      if (event.kind() == TraceKind::Throttle)
        count(replay.StageName(event.stage()) + " throttled");
    }
  }

  void AddModel(const ModelSummary& summary) {
    const Track process = writer_.AddProcess(summary.model->name);
    std::map<std::string, Track> tracks;
    for (const KeptInference& kept : KeptInferencesOf(summary)) {
      const report::TimelineT& timeline = *kept.timeline;
      const std::string why = NameOf(timeline.kept);
      Slice slice = {summary.model->name, "inference", timeline.start_unix_ns,
                     timeline.ns};
      if (!kept.cause.empty()) slice.notes.emplace_back("cause", kept.cause);
      if (!kept.detail.empty()) slice.notes.emplace_back("detail", kept.detail);
      if (timeline.is_partial) slice.notes.emplace_back("operators", "in part");
      AddInference(
          writer_,
          Cached(tracks, why, [&] { return writer_.AddTrack(process, why); }),
          std::move(slice), kept.slices);
    }
    const report::MemoryHistoryT* history = summary.model->memory.get();
    if (history == nullptr) return;
    for (const auto* curve : {&history->process, &history->dynamic}) {
      if (curve->empty()) continue;
      const Track counter = writer_.AddCounter(
          process,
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
  uint64_t last_flow_ = 0;
  std::map<uint64_t, Track> processes_;
  std::map<std::pair<Track, uint32_t>, Track> threads_;
  std::map<std::pair<Track, std::string>, Track> named_;
  std::map<uint64_t, OperatorNamer> namers_;
};

}  // namespace

std::string RenderPerfetto(const report::ReportT& report) {
  return Exporter(report).Run();
}

}  // namespace opscope::analysis
