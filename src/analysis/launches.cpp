#include "analysis/launches.h"

#include "model/sorted_rows.h"

namespace accelkit {

void LaunchIndex::add_needs(Needs& needs, std::span<const Kind> work) {
  needs.add(work, {Value::correlation, Ref::process});
  needs.add(Kind::call, {Value::start, Value::duration, Value::correlation, Ref::thread});
}

LaunchIndex::LaunchIndex(const Trace& trace) : trace_(trace) {
  const Events& calls = trace[Kind::call];
  calls_by_key_ = sorted_rows(calls.size(), [&](RowIndex call) {
    return std::tuple(key_of(call), calls.start(call), -calls.duration(call));
  });
}

LaunchIndex::Key LaunchIndex::key_of(RowIndex call) const {
  return {trace_.thread(Kind::call, call).process, trace_[Kind::call][Value::correlation][call]};
}

Column<RowIndex> LaunchIndex::calls_of(Kind work) const {
  const Events& events = trace_[work];
  const auto key_of_work = [&](RowIndex row) {
    return Key(events[Ref::process][row], events[Value::correlation][row]);
  };
  Column<RowIndex> calls(events.size(), no_row);
  auto call = calls_by_key_.begin();
  for (const RowIndex row : sorted_rows(events.size(), key_of_work)) {
    const Key key = key_of_work(row);
    while (call != calls_by_key_.end() && key_of(*call) < key) ++call;
    if (call == calls_by_key_.end()) break;
    if (key.second != no_value && key_of(*call) == key) calls[row] = *call;
  }
  return calls;
}

}  // namespace accelkit
