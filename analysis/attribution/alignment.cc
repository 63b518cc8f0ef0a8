#include "opscope/analysis/attribution/alignment.h"

#include <algorithm>

namespace opscope::analysis {
namespace {

using Count = Slot::Count;

constexpr size_t kMaxStates = 20'000'000;

// The numbers of kernels that may have been placed before one slot, ascending.
using States = std::vector<uint32_t>;

// After one slot, from the states before it.
States Advance(const States& before, const Slot& slot,
               const std::vector<KernelKinds>& kernels) {
  States after;
  for (const uint32_t start : before) {
    const bool repeats = slot.count == Count::kAny;
    if (repeats && !after.empty() && start <= after.back()) continue;
    if (slot.count != Count::kOne && (after.empty() || after.back() < start)) {
      after.push_back(start);
    }
    for (uint32_t k = start;
         k < kernels.size() && (kernels[k] & slot.kinds) != 0; ++k) {
      after.push_back(k + 1);
      if (!repeats) break;
    }
  }
  return after;
}

}  // namespace

std::optional<Alignment> Align(const std::vector<Slot>& slots,
                               const std::vector<KernelKinds>& kernels) {
  // The most kernels that the slots from each one on can take.
  std::vector<size_t> room(slots.size() + 1);
  size_t singles = 0;
  size_t repeatable = 0;
  KernelKinds repeated = 0;
  for (size_t s = slots.size(); s-- > 0;) {
    if (slots[s].count != Count::kAny) {
      ++singles;
    } else if ((slots[s].kinds & ~repeated) != 0) {
      repeated |= slots[s].kinds;
      repeatable = std::count_if(
          kernels.begin(), kernels.end(),
          [&](KernelKinds kinds) { return (kinds & repeated) != 0; });
    }
    room[s] = singles + repeatable;
  }
  std::vector<States> reached = {{0}};
  size_t total = 0;
  for (size_t s = 0; s < slots.size(); ++s) {
    States next = Advance(reached.back(), slots[s], kernels);
    const size_t needed =
        kernels.size() - std::min(room[s + 1], kernels.size());
    next.erase(next.begin(),
               std::lower_bound(next.begin(), next.end(), needed));
    total += next.size();
    if (next.empty() || total > kMaxStates) return std::nullopt;
    reached.push_back(std::move(next));
  }
  if (reached.back().back() != kernels.size()) return std::nullopt;

  // Backwards, keeping only the states from which the end can be reached.
  Alignment alignment = {std::vector<size_t>(kernels.size(), SIZE_MAX),
                         std::vector<size_t>(kernels.size(), 0),
                         std::vector<bool>(slots.size())};
  States viable = {static_cast<uint32_t>(kernels.size())};
  for (size_t s = slots.size(); s-- > 0;) {
    const Slot& slot = slots[s];
    const bool repeats = slot.count == Count::kAny;
    const auto is_viable = [&](uint32_t state) {
      return std::binary_search(viable.begin(), viable.end(), state);
    };
    States earlier;  // Descending, for now.
    uint32_t last_taken = UINT32_MAX;
    // With repeats, a kernel may also follow others in the same slot.
    const States candidates =
        repeats ? Advance(reached[s], slot, kernels) : reached[s];
    for (auto state = candidates.rbegin(); state != candidates.rend();
         ++state) {
      const uint32_t k = *state;
      const bool reachable =
          std::binary_search(reached[s].begin(), reached[s].end(), k);
      const bool takes = k < kernels.size() && (kernels[k] & slot.kinds) != 0 &&
                         (is_viable(k + 1) || (repeats && last_taken == k + 1));
      if (takes) {
        last_taken = k;
        alignment.first_slot[k] = s;
        alignment.last_slot[k] = std::max(alignment.last_slot[k], s);
        alignment.may_fill[s] = true;
      }
      if (reachable && (takes || (slot.count != Count::kOne && is_viable(k)))) {
        earlier.push_back(k);
      }
    }
    viable.assign(earlier.rbegin(), earlier.rend());
  }
  return alignment;
}

}  // namespace opscope::analysis
