#include "readers/nsight/small_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace accelkit::nsight {
namespace {

using sqlite::Database;
using sqlite::ResultRow;

// A table that is absent, or lacks one of the columns, has no rows.
void read(const Database& database, const std::string& table,
          const std::vector<std::string>& columns, const std::function<void(ResultRow)>& visit) {
  const std::set<std::string> present = database.columns(table);
  if (std::ranges::all_of(columns, [&](const auto& name) { return present.contains(name); }))
    database.query(fmt::format("SELECT {} FROM {}", join(columns, ", "), table), visit);
}

SmallTables::Labels read_labels(const Database& database, const std::string& table,
                                const std::string& id, const std::string& label) {
  SmallTables::Labels labels;
  read(database, table, {id, label},
       [&](ResultRow row) { labels.emplace(row.number(0), row.text(1)); });
  return labels;
}

// Under CUDA_VISIBLE_DEVICES, every process may call a different GPU "device 0".
void read_device_numbering(const Database& database, SmallTables& tables) {
  std::set<std::pair<int64_t, int64_t>> pairings;
  std::set<int64_t> numbers;
  std::set<int64_t> gpus;
  read(database, "TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, [&](ResultRow row) {
    if (row.number(2) == no_value) return;
    tables.gpu_ids[{row.number(0), row.number(1)}] = row.number(2);
    pairings.emplace(row.number(1), row.number(2));
    numbers.insert(row.number(1));
    gpus.insert(row.number(2));
  });
  tables.processes_number_devices_alike =
      pairings.size() == numbers.size() && pairings.size() == gpus.size();
}

}  // namespace

SmallTables::SmallTables(const Database& database)
    : present(database.tables()),
      copy_kinds(read_labels(database, "ENUM_CUDA_MEMCPY_OPER", "id", "label")),
      memory_kinds(read_labels(database, "ENUM_CUDA_MEM_KIND", "id", "label")),
      device_names(read_labels(database, "TARGET_INFO_GPU", "id", "name")) {
  device_names.merge(read_labels(database, "TARGET_INFO_CUDA_GPU", "deviceId", "name"));
  read(database, "StringIds", {"id", "value"},
       [&](ResultRow row) { strings.emplace(row.number(0), row.text(1)); });
  read(database, "ThreadNames", {"globalTid", "nameId", "priority"},
       [&](ResultRow row) { thread_names[row.number(0)] = {row.number(1), row.number(2)}; });
  read(database, "ANALYSIS_DETAILS", {"duration"}, [&](ResultRow row) {
    if (row.number(0) > 0 && row.number(0) < max_time) recording = {0, row.number(0)};
  });
  read_device_numbering(database, *this);
}

}  // namespace accelkit::nsight
