#include "readers/nsight/table.h"

#include "base/error.h"

namespace accelkit::nsight {

EventTable::EventTable(const sqlite::Database& database, Catalog& catalog, std::string name,
                       sqlite::Selection selection)
    : database(database),
      catalog(catalog),
      name(std::move(name)),
      selection(std::move(selection)),
      columns_(database.columns(this->name)) {}

std::string EventTable::optional(const std::string& column) const {
  return columns_.contains(column) ? fmt::format("[{}]", column) : "NULL";
}

std::string EventTable::required(const std::string& column) const {
  if (!columns_.contains(column)) {
    throw Error("{}: table {} has no column '{}'; export the file again with `nsys export`",
                database.path(), name, column);
  }
  return optional(column);
}

sqlite::TableScan EventTable::timed_scan() const {
  return {.table = name,
          .values = {{Value::start, required("start")},
                     {Value::duration, required("end") + " - " + required("start")}},
          .selection = selection};
}

sqlite::RefSource EventTable::ref(Ref column, std::string sql,
                                  uint32_t (Catalog::*translate)(int64_t)) const {
  return {column, std::move(sql), std::bind_front(translate, &catalog)};
}

sqlite::RefSource EventTable::device() const {
  return ref(Ref::device,
             fmt::format("ifnull({}, 0) + {}", optional("globalPid"), optional("deviceId")),
             &Catalog::device);
}

}  // namespace accelkit::nsight
