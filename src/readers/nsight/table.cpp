#include "readers/nsight/table.h"

#include <atomic>

#include "base/error.h"
#include "base/units.h"

namespace accelkit::nsight {

EventTable::EventTable(const sqlite::Database& database, Catalog& catalog, std::string name,
                       sqlite::Selection selection)
    : database(database),
      catalog(catalog),
      name(std::move(name)),
      selection(std::move(selection)),
      columns_(database.columns(this->name)) {}

std::string EventTable::required(const std::string& column) const {
  if (!columns_.contains(column)) {
    throw Error("{}: table {} has no column '{}'; export the file again with `nsys export`",
                database.path(), name, column);
  }
  return column;
}

sqlite::TableScan EventTable::timed_scan() const {
  const auto duration = [](int64_t start, int64_t end) { return duration_between(start, end); };
  return {.table = name,
          .values = {{Value::start, sqlite::column(required("start"))},
                     {Value::duration, sqlite::formula(duration, "start", required("end"))}},
          .selection = selection};
}

sqlite::RefSource EventTable::ref(Ref column, const std::string& key,
                                  uint32_t (Catalog::*translate)(int64_t)) const {
  return {column, sqlite::column(key), std::bind_front(translate, &catalog)};
}

sqlite::RefSource EventTable::device() const {
  const auto key = [](int64_t process, int64_t device) {
    return Catalog::device_key(process, device);
  };
  return {Ref::device, sqlite::formula(key, "globalPid", "deviceId"),
          std::bind_front(&Catalog::device, &catalog)};
}

void EventTable::read(const sqlite::TableScan& scan, Kind kind, StoredTrace& trace) const {
  std::atomic<int64_t> untimed = 0;
  std::atomic<int64_t> backwards = 0;
  sqlite::scan_table(database, scan, trace[kind].fields(), [&](Events& events, Turn& turn) {
    const std::span<const int64_t> starts = events[Value::start];
    const std::span<const int64_t> durations = events[Value::duration];
    const auto is_negative = [](int64_t time) { return time < 0; };
    if (std::ranges::any_of(starts, is_negative) || std::ranges::any_of(durations, is_negative)) {
      const RowIndex rows = events.size();
      events.keep_rows([&](RowIndex row) {
        return (starts.empty() || starts[row] != no_value) &&
               (durations.empty() || durations[row] != no_value);
      });
      untimed += rows - events.size();
      backwards += std::ranges::count_if(events[Value::duration], is_negative);
    }
    sqlite::store_batch(events, trace[kind], turn);
  });
  if (untimed > 0) {
    trace.has_losses |= std::ranges::count(device_work, kind) > 0;
    trace.warnings.push_back(fmt::format("Left out of {}, for lack of a start or an end: {}.", name,
                                         counted(untimed, "row", "rows")));
  }
  if (backwards > 0) {
    trace.warnings.push_back(
        fmt::format("In {}, {} before starting. Sums include those negative durations.", name,
                    counted(backwards, "row ends", "rows end")));
  }
}

sqlite::Formula is_of_class(int64_t event_class) {
  return sqlite::formula([=](int64_t type) { return type == event_class || type == no_value; },
                         "eventClass");
}

}  // namespace accelkit::nsight
