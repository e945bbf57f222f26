#include "readers/nsight/allocations.h"

#include "base/error.h"
#include "model/allocations.h"

namespace accelkit::nsight {

void read_allocations(const EventTable& table, const Needs& /*needs*/, Trace& trace) {
  // Memory kinds 0 and 1 are host memory, pageable and pinned. Operation 0 allocates.
  std::string sql = fmt::format(
      "SELECT {0}, {1} = 0, {2}, {3}, {4}, {5} FROM {6} "
      "WHERE ifnull({7}, 2) > 1 AND {0} BETWEEN -{8} AND {8}",
      table.required("start"), table.required("memoryOperationType"), table.required("address"),
      table.required("bytes"), table.optional("globalPid"), table.device().sql, table.name,
      table.optional("memKind"), max_time - 1);
  if (const auto& [condition, first, last] = table.selection; !condition.empty())
    sql += fmt::format(" AND rowid BETWEEN {} AND {} AND {}", first, last, condition);

  std::vector<MemoryChange> changes;
  table.database.query(sql, [&](sqlite::ResultRow row) {
    changes.push_back({.time = row.number(0),
                       .allocates = row.number(1) == 1,
                       .process = table.catalog.process(row.number(4)),
                       .address = static_cast<uint64_t>(row.number(2)),
                       .bytes = row.number(3),
                       .device = table.catalog.device(row.number(5))});
  });
  add_allocations(std::move(changes), trace.recording ? trace.recording->end : 0, trace);
}

}  // namespace accelkit::nsight
