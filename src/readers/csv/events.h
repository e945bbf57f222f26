#pragma once

#include "readers/csv/table.h"
#include "readers/events/trace_builder.h"

namespace accelkit::csv {

// Visits the rows of the profiler's table at builder.path, and marks the trace as incomplete if the
// file is cut short or damaged.
void read_events(const Header& header, TraceBuilder& builder,
                 const std::function<void(Row&)>& visit);

}  // namespace accelkit::csv
