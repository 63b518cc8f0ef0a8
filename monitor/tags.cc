#include "opscope/monitor/tags.h"

#include <algorithm>

namespace opscope::monitor {

Tags::Result Tags::Set(std::string_view key, std::string_view value) {
  const std::lock_guard lock(mutex_);
  auto at =
      std::partition_point(tags_.begin(), tags_.end(),
                           [&](const auto& tag) { return tag->key < key; });
  const bool is_known = at != tags_.end() && (*at)->key == key;
  if (!value.empty()) {
    if (!is_known && tags_.size() == kMaxKeys) return Result::kTooManyKeys;
    auto tag = std::make_unique<report::TagT>();
    tag->key = key;
    tag->value = value;
    if (is_known) {
      *at = std::move(tag);
    } else {
      tags_.insert(at, std::move(tag));
    }
  } else if (is_known) {
    tags_.erase(at);
  }

  const auto same =
      std::find_if(sets_.begin(), sets_.end(), [&](const auto& set) {
        return std::equal(tags_.begin(), tags_.end(), set->tags.begin(),
                          set->tags.end(), [](const auto& a, const auto& b) {
                            return a->key == b->key && a->value == b->value;
                          });
      });
  current_ = same != sets_.end() ? same->get() : nullptr;
  if (same != sets_.end() || tags_.empty()) return Result::kSet;
  if (sets_.size() == profiling::TagSet::kMax) return Result::kTooManySets;
  profiling::TagSet set = {static_cast<uint32_t>(sets_.size()), {}};
  for (const auto& tag : tags_) report::Append(set.tags, *tag);
  current_ = &report::Append(sets_, std::move(set));
  return Result::kSet;
}

}  // namespace opscope::monitor
