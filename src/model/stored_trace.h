#pragma once

#include "model/event_store.h"
#include "model/trace.h"

namespace accelkit {

// A rank as its reader returns it. The events are packed, and may be on disk, so a rank of any size
// fits the memory budget. Analyses scan it in slices: see model/slices.h. Copies are cheap.
struct StoredTrace : TraceInfo {
  explicit StoredTrace(const Needs& needs = {});

  EventStore& operator[](Kind kind) { return stores[static_cast<size_t>(kind)]; }
  const EventStore& operator[](Kind kind) const { return stores[static_cast<size_t>(kind)]; }

  [[nodiscard]] bool has_any(std::span<const Kind> kinds) const;

  // A reader calls this after its last event.
  void close();

  // Unpacks all events at once, which takes memory in proportion to the rank. Without `needs`, it
  // unpacks every column that was read.
  [[nodiscard]] Trace load(const Needs& needs) const;
  [[nodiscard]] Trace load() const;

  std::array<EventStore, kind_count> stores;
};

// For readers: the index in one of a trace's lists of the entry for `key`, made on first sight.
template <class Map, class Entry, class Make>
uint32_t index_for(const typename Map::key_type& key, Map& known, std::vector<Entry>& list,
                   Make make) {
  const auto [entry, is_new] = known.try_emplace(key, list.size());
  if (is_new) list.push_back(make());
  return entry->second;
}

}  // namespace accelkit
