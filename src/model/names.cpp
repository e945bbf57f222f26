#include "model/names.h"

#include <utility>

namespace accelkit {

NameId Names::intern(std::string_view text) {
  auto& [texts, slots, bytes] = *table_;
  const uint32_t hash = static_cast<uint32_t>(std::hash<std::string_view>{}(text)) | 1U << 31;
  size_t slot = hash & (slots.size() - 1);
  for (; slots[slot].hash != 0; slot = (slot + 1) & (slots.size() - 1)) {
    if (slots[slot].hash == hash && texts[slots[slot].id] == text) return slots[slot].id;
  }
  const auto id = static_cast<NameId>(texts.size());
  texts.emplace_back(text);
  slots[slot] = {hash, id};
  bytes += 2 * sizeof(std::string) + text.size();
  if (2 * texts.size() > slots.size()) grow();
  return id;
}

void Names::grow() {
  std::vector<Table::Slot>& slots = table_->slots;
  for (const Table::Slot used : std::exchange(slots, std::vector<Table::Slot>(2 * slots.size()))) {
    if (used.hash == 0) continue;
    size_t slot = used.hash & (slots.size() - 1);
    while (slots[slot].hash != 0) slot = (slot + 1) & (slots.size() - 1);
    slots[slot] = used;
  }
}

}  // namespace accelkit
