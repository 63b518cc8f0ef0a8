#include "opscope/delegates/partition_labels.h"

#include <new>

#include "opscope/delegates/partition_map.h"
#include "opscope/delegates/tap.h"
#include "opscope/profiling/limits.h"

namespace opscope::delegates {

const PartitionLabels::Label* PartitionLabels::FindOrAdd(
    Tap& tap, std::string_view name) {
  const auto is_own = [&](const Label& label) {
    return label.tap == &tap && label.name == name;
  };
  const auto take = [&](Label& label) {
    Tap* nobody = nullptr;
    return label.name == name &&
           label.tap.compare_exchange_strong(nobody, &tap);
  };
  if (const Label* own = labels_.Find(is_own)) return own;
  if (const Label* free = labels_.Find(take)) return free;
  return labels_.Add([&](Label& label, uint32_t number) {
    label.name = name;
    label.number = number;
    label.tap = &tap;
  });
}

void PartitionLabels::Apply(Tap& tap) noexcept try {
  if (tap.live().is_hooked()) return;  // A hook is told the context.
  for (const int32_t index : runtime::Ints(tap.live().ExecutionPlan())) {
    const LiveNode node = tap.live().NodeAt(index);
    if (!node.is_partition()) continue;
    const std::string_view name = DelegateNameOf(node);
    if (ExposureOf(name) == Exposure::kAlways) continue;
    if (const Label* label = FindOrAdd(tap, name))
      node.registration->custom_name = label->name.c_str();
  }
} catch (const std::bad_alloc&) {
  return;  // It matters only if another interpreter comes.
}

void PartitionLabels::ApplyAtNextBegin(Tap& tap, bool is_shared) {
  Label* label = labels_.Find([&](const Label& each) {
    return each.tap == &tap &&
           (is_shared || ExposureOf(each.name) == Exposure::kNever);
  });
  if (label != nullptr) label->catcher.Install(tap, *this);
}

void PartitionLabels::Forget(const InterpreterView& view) {
  labels_.ForEach([&](Label& label) {
    const Tap* tap = label.tap;
    if (tap != nullptr && &tap->view() == &view) label.tap = nullptr;
  });
}

std::optional<uint32_t> PartitionLabels::Mute(const char* name,
                                              int64_t node) const {
  const Exposure exposure = ExposureOf(profiling::BoundedName(name));
  if (exposure == Exposure::kAlways) return std::nullopt;
  const Label* label = labels_.Find(
      [&](const Label& each) { return each.name.c_str() == name; });
  if (label == nullptr) return std::nullopt;
  label->tap.load()->Mute(static_cast<int32_t>(node), exposure);
  return label->number;
}

void PartitionLabels::Unmute(uint32_t number) const {
  if (const Label* label = labels_.Find(
          [&](const Label& each) { return each.number == number; }))
    label->tap.load()->Unmute();
}

}  // namespace opscope::delegates
