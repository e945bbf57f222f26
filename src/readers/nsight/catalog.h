#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "readers/sqlite/database.h"
#include "trace/trace.h"

namespace accelkit::nsight {

// A globalTid has the thread in its low 24 bits, the process in the next 24, and the machine above.
// A globalPid is the same with the thread cleared.
inline constexpr int thread_bits = 24;
inline constexpr int64_t id_mask = (1 << thread_bits) - 1;

// An export's small tables. Turns the ids in its event tables into entries of a Trace's lists.
// Only strings that an event names reach the Trace: the others include the whole environment.
class Catalog {
 public:
  Catalog(const sqlite::Database& database, Trace& trace);

  [[nodiscard]] bool has_table(const std::string& name) const { return tables_.contains(name); }

  [[nodiscard]] std::optional<Interval> recording() const;

  NameId name(int64_t string_id);
  NameId text(std::string_view text) { return trace_.names.intern(text); }
  NameId call_name(int64_t string_id);
  NameId copy_name(int64_t copy_kind);
  NameId memory_kind(int64_t kind);
  uint32_t process(int64_t global_id);
  uint32_t thread(int64_t global_tid);
  // The key is a globalPid plus the number of the device in that process.
  uint32_t device(int64_t key);

 private:
  using Labels = std::map<int64_t, std::string>;

  [[nodiscard]] std::string_view string(int64_t id) const;
  void read(const std::string& table, const std::vector<std::string>& columns,
            const std::function<void(sqlite::ResultRow)>& visit) const;
  [[nodiscard]] Labels read_labels(const std::string& table, const std::string& id,
                                   const std::string& label) const;
  void read_device_numbering();

  const sqlite::Database& database_;
  Trace& trace_;
  std::set<std::string> tables_;
  std::unordered_map<int64_t, std::string> strings_;
  Labels copy_kinds_;
  Labels memory_kinds_;
  Labels device_names_;
  std::map<int64_t, std::pair<int64_t, int64_t>> thread_names_;  // name id, priority
  std::map<std::pair<int64_t, int64_t>, int64_t> gpu_ids_;       // by pid and CUDA's number
  bool processes_number_devices_alike_ = true;
  std::map<int64_t, uint32_t> processes_;
  std::map<int64_t, uint32_t> threads_;
  std::map<int64_t, uint32_t> devices_;
};

}  // namespace accelkit::nsight
