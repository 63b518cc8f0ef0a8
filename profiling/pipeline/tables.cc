#include "opscope/profiling/pipeline/tables.h"

#include "opscope/report/hash.h"

namespace opscope::profiling {

void PacketTable::Add(int64_t frame, Packet packet) {
  const uint64_t number = added_.fetch_add(1, std::memory_order_relaxed) + 1;
  Slot& slot = slots_[number % kSize];
  slot.number.store(0, std::memory_order_relaxed);
  slot.frame.store(frame, std::memory_order_release);
  slot.emitted_ns.store(packet.emitted_ns, std::memory_order_release);
  slot.origin_ns.store(packet.origin_ns, std::memory_order_release);
  slot.life.store(packet.life, std::memory_order_release);
  slot.number.store(number, std::memory_order_release);
}

std::optional<Packet> PacketTable::Find(int64_t frame) const {
  const uint64_t newest = added_.load(std::memory_order_relaxed);
  for (uint64_t number = newest; number > 0 && newest - number < kSize;
       --number) {
    const Slot& slot = slots_[number % kSize];
    if (slot.number.load(std::memory_order_acquire) != number ||
        slot.frame.load(std::memory_order_acquire) != frame) {
      continue;
    }
    const Packet packet = {slot.emitted_ns.load(std::memory_order_acquire),
                           slot.origin_ns.load(std::memory_order_acquire),
                           slot.life.load(std::memory_order_acquire)};
    if (slot.number.load(std::memory_order_relaxed) == number) return packet;
  }
  return std::nullopt;
}

uint8_t LabelTable::Intern(std::string_view label) {
  label = label.substr(0, labels_[0].text.size() - 1);
  const uint64_t key = report::Hasher().Add(label).value() | 1;
  for (size_t i = 0; i < labels_.size(); ++i) {
    uint64_t known = labels_[i].key.load(std::memory_order_relaxed);
    if (known == 0 && labels_[i].key.compare_exchange_strong(known, key)) {
      label.copy(labels_[i].text.data(), label.size());
      labels_[i].is_written.store(true, std::memory_order_release);
      return i + 1;
    }
    if (known == key) return i + 1;
  }
  return kSize;
}

std::vector<std::string> LabelTable::Read() const {
  std::vector<std::string> texts;
  for (const Label& label : labels_) {
    if (!label.is_written.load(std::memory_order_acquire)) return texts;
    texts.emplace_back(label.text.data());
  }
  texts.emplace_back("other");
  return texts;
}

}  // namespace opscope::profiling
