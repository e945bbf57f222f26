#include "analysis/launches.h"

#include <bit>

namespace accelkit {

void LaunchIndex::add_needs(Needs& needs, std::span<const Kind> work) {
  needs.add(work, {Value::correlation, Ref::process});
  needs.add(Kind::call, {Value::start, Value::duration, Value::correlation, Ref::thread});
  needs.context |= context::launches;
}

LaunchIndex::LaunchIndex(const Trace& trace)
    : trace_(trace),
      first_in_bucket_(std::bit_ceil(size_t{trace[Kind::call].size()} + 1), no_row),
      next_in_bucket_(trace[Kind::call].size()) {
  const Events& calls = trace[Kind::call];
  const auto order = [&](RowIndex call) {
    return std::pair(calls.start(call), -calls.duration(call));
  };
  for (RowIndex call = 0; call < calls.size(); ++call) {
    const int64_t correlation = calls[Value::correlation][call];
    if (correlation == no_value) continue;
    const uint32_t process = trace.thread(Kind::call, call).process;
    RowIndex* link = &first_in_bucket_[bucket_of(process, correlation)];
    while (*link != no_row && !has_key(*link, process, correlation)) link = &next_in_bucket_[*link];
    if (*link != no_row && order(*link) <= order(call)) continue;
    next_in_bucket_[call] = *link == no_row ? no_row : next_in_bucket_[*link];
    *link = call;
  }
}

// Ids count up, so neighbouring ids get neighbouring buckets, and both loops read memory in order.
size_t LaunchIndex::bucket_of(uint32_t process, int64_t correlation) const {
  const auto id = static_cast<uint64_t>(correlation);
  const uint64_t scattered = ((id >> 8) + (uint64_t{process} << 48)) * 0x9e3779b97f4a7c15;
  return (id + (scattered >> 32)) & (first_in_bucket_.size() - 1);
}

bool LaunchIndex::has_key(RowIndex call, uint32_t process, int64_t correlation) const {
  return trace_[Kind::call][Value::correlation][call] == correlation &&
         trace_.thread(Kind::call, call).process == process;
}

Column<RowIndex> LaunchIndex::calls_of(Kind work) const {
  const Events& events = trace_[work];
  Column<RowIndex> calls(events.size());
  for (RowIndex row = 0; row < events.size(); ++row) {
    const uint32_t process = events[Ref::process][row];
    const int64_t correlation = events[Value::correlation][row];
    RowIndex call = first_in_bucket_[bucket_of(process, correlation)];
    while (call != no_row && !has_key(call, process, correlation)) call = next_in_bucket_[call];
    calls[row] = call;
  }
  return calls;
}

}  // namespace accelkit
