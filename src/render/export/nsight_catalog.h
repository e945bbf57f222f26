#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "model/trace.h"
#include "render/export/new_database.h"
#include "render/export/unique_ids.h"

namespace accelkit {

// The ids by which an Nsight export's events name their texts, processes, threads and devices.
// Each gets its row in the database when it is first asked for.
class NsightCatalog {
 public:
  explicit NsightCatalog(NewDatabase& database);

  // The arguments below are indexes into this trace's lists.
  void start_rank(const Trace& trace);

  int64_t text(std::string_view text);
  int64_t name(NameId name);
  int64_t short_name(NameId kernel);
  int64_t global_pid(uint32_t process);
  int64_t global_tid(uint32_t thread);
  int64_t device(uint32_t device);
  int64_t device_numbered(int64_t number);  // as a process counts; no_value if none is
  int64_t domain(NameId domain);
  int64_t copy_kind(uint32_t direction, NameId name);
  int64_t memory_kind(NameId label);

 private:
  struct Rank {
    std::unordered_map<uint32_t, int64_t> names, short_names, pids, tids;
    std::map<int64_t, int64_t> devices;  // by their physical numbers
    std::map<uint32_t, UniqueIds> tids_by_process;
  };

  NewDatabase& database_;
  const Trace* trace_ = nullptr;
  Rank rank_;
  std::map<std::string, int64_t, std::less<>> texts_;
  std::map<std::string, int64_t> domains_{{"", 0}};
  std::map<std::string, int64_t> copy_kinds_;
  UniqueIds pids_{first_spare_pid};
  UniqueIds device_ids_{0};
};

}  // namespace accelkit
