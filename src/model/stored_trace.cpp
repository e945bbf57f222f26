#include "model/stored_trace.h"

#include "base/parallel.h"

namespace accelkit {

StoredTrace::StoredTrace(const Needs& needs) {
  for (const Kind kind : all_kinds) {
    const bool may_launch = kind == Kind::call || kind == Kind::range;
    (*this)[kind] = EventStore(needs[kind], may_launch ? all_time : needs.window);
  }
}

bool StoredTrace::has_any(std::span<const Kind> kinds) const {
  return std::ranges::any_of(kinds, [&](Kind kind) { return !(*this)[kind].empty(); });
}

void StoredTrace::close() {
  for (EventStore& store : stores) store.close();
}

Trace StoredTrace::load(const Needs& needs) const {
  Trace trace(needs, *this);
  std::vector<Kind> kinds;
  for (const Kind kind : all_kinds) {
    if (!needs[kind].empty() && !(*this)[kind].empty()) kinds.push_back(kind);
  }
  parallel_for(kinds.size(), [&](size_t i, size_t /*worker*/) {
    trace[kinds[i]] = (*this)[kinds[i]].load(needs[kinds[i]]);
  });
  return trace;
}

Trace StoredTrace::load() const {
  Needs needs;
  for (const Kind kind : all_kinds) needs.add(kind, (*this)[kind].fields());
  return load(needs);
}

}  // namespace accelkit
