#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit::xla {

// A log folder has HOST.xplane.pb and HOST.trace.json.gz for each host, and perfetto_trace.json.gz
// on request. The JSON files lack the allocations and the clock, and stop at a million events.
inline constexpr Form xspace_form{"XLA", 3};
inline constexpr Form json_form{"XLA", 2};
inline constexpr Form perfetto_form{"XLA", 1};

// Returns "node7" for "logs/node7.trace.json.gz".
std::string host_in_path(const std::string& path);

// Sets the form, and the home that the forms of one host's trace share.
VendorFile at_home(VendorFile file, bool is_json);

// Returns the Unix time for which the log folder is named, as in "2025_01_31_23_59_00", or 0. It is
// off by the time zone, but alike on all hosts of a job.
int64_t time_in_path(const std::string& path);

}  // namespace accelkit::xla
