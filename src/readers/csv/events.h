#pragma once

#include "readers/csv/table.h"
#include "readers/events/vendor_builder.h"

namespace accelkit::csv {

// Visits the rows of the profiler's table at builder.path, and marks the trace as incomplete if the
// file is cut short or damaged.
void read_events(const Header& header, VendorBuilder& builder,
                 const std::function<void(Row&)>& visit);

}  // namespace accelkit::csv
