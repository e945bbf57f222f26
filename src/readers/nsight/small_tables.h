#pragma once

#include <map>
#include <unordered_map>

#include "readers/sqlite/database.h"
#include "trace/trace.h"

namespace accelkit::nsight {

// What an export's events refer to. All the ranks of one file share it.
struct SmallTables {
  using Labels = std::map<int64_t, std::string>;

  explicit SmallTables(const sqlite::Database& database);

  std::set<std::string> present;  // the names of all tables
  std::optional<Interval> recording;
  std::unordered_map<int64_t, std::string> strings;
  Labels copy_kinds;
  Labels memory_kinds;
  Labels device_names;
  std::map<int64_t, std::pair<int64_t, int64_t>> thread_names;  // name id, priority
  std::map<std::pair<int64_t, int64_t>, int64_t> gpu_ids;       // by pid and CUDA's number
  bool processes_number_devices_alike = true;
};

}  // namespace accelkit::nsight
