#pragma once

#include "render/export/nsight_catalog.h"

namespace accelkit {

// Writes spans to the tables of an Nsight export in which nsys's reports look for them.
class NsightSpans {
 public:
  NsightSpans(NewDatabase& database, NsightCatalog& catalog)
      : database_(database), catalog_(catalog) {}

  // The catalog must have started this rank.
  void add(const Trace& trace);

 private:
  void add_send_waits(const Trace& trace, RowIndex row);

  NewDatabase& database_;
  NsightCatalog& catalog_;
  std::map<std::string, int64_t> adapter_ids_;  // by name
  bool has_listed_metric_ = false;
};

}  // namespace accelkit
