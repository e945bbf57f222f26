#include "readers/nsight/allocations.h"

#include "model/allocations.h"

namespace accelkit::nsight {

void read_allocations(const EventTable& table, StoredTrace& trace) {
  using sqlite::column;
  // Memory kinds 0 and 1 are host memory, pageable and pinned. Operation 0 allocates.
  const auto is_wanted = [](int64_t time, int64_t memory) {
    return time > -max_time && time < max_time && (memory > 1 || memory == no_value);
  };
  const auto releases = [](int64_t operation) { return operation != 0; };
  sqlite::TableScan scan{
      table.name,
      {{Value::start, column(table.required("start"))},
       {Value::is_released, sqlite::formula(releases, table.required("memoryOperationType"))},
       {Value::address, column(table.required("address"))},
       {Value::bytes, column(table.required("bytes"))}},
      {table.ref(Ref::process, "globalPid", &Catalog::process), table.device()},
      table.selection};
  scan.selection.conditions.push_back(sqlite::formula(is_wanted, "start", "memKind"));

  std::vector<MemoryChange> changes;
  const Fields fields{Value::start, Value::is_released, Value::address,
                      Value::bytes, Ref::process,       Ref::device};
  sqlite::scan_table(table.database, scan, fields, [&](const Events& rows, Turn& turn) {
    turn.wait();
    for (RowIndex row = 0; row < rows.size(); ++row) {
      changes.push_back({.time = rows.start(row),
                         .allocates = rows[Value::is_released][row] == 0,
                         .process = rows[Ref::process][row],
                         .address = static_cast<uint64_t>(rows[Value::address][row]),
                         .bytes = rows[Value::bytes][row],
                         .device = rows[Ref::device][row]});
    }
  });
  add_allocations(std::move(changes), trace.recording ? trace.recording->end : 0, trace);
}

}  // namespace accelkit::nsight
