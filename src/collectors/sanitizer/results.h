// Turns what was read back from the device into records.
#pragma once

#include <span>

#include "collectors/sanitizer/modules.h"
#include "collectors/sanitizer/tally.h"

namespace accelkit::sanitizer {

struct Launch {
  capture::AccessLaunchRecord record;
  Origin origin;
  const Cubin* cubin;
  const Kernel* kernel;  // null if the cubin does not show it
  uint64_t code_begin;   // these two are 0 if not needed or not known
  uint64_t code_bytes;
  bool is_in_graph;
  uint64_t traced;

  [[nodiscard]] bool is_observed() const { return record.coverage <= capture::Coverage::partial; }

  void mark_partial() {
    if (is_observed()) record.coverage = capture::Coverage::partial;
  }
};

// Writes all of the launches' records. It reorders the first two.
void write_results(std::span<Launch> launches, std::span<Entry> entries,
                   std::span<const TraceItem> trace);

bool is_trace_full();

}  // namespace accelkit::sanitizer
