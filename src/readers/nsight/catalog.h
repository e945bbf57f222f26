#pragma once

#include <map>
#include <string>

#include "readers/nsight/small_tables.h"
#include "model/nsight_ids.h"
#include "model/trace.h"

namespace accelkit::nsight {

// Turns the ids in an export's event tables into entries of a Trace's lists. Only strings that an
// event names reach the Trace: the others include the whole environment.
class Catalog {
 public:
  Catalog(const SmallTables& tables, Trace& trace) : tables_(tables), trace_(trace) {}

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
  [[nodiscard]] std::string_view string(int64_t id) const;

  const SmallTables& tables_;
  Trace& trace_;
  std::map<int64_t, uint32_t> processes_;
  std::map<int64_t, uint32_t> threads_;
  std::map<int64_t, uint32_t> devices_;
};

}  // namespace accelkit::nsight
