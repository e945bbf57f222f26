// A report that `nsys stats` has keeps nsys's definitions, while ours are free to do better.
#pragma once

#include "reports/report.h"

namespace accelkit {

// Returns the jobs as a report sees them. They were opened with their Nsight files whole, as nsys's
// reports read them. Our own reports get a rank for each working process.
std::vector<Job> jobs_for(const ReportChoice& choice, std::vector<Job> jobs);

// Ranges keep the ids that emit_nvtx() appends only in a report that is called by nsys's name.
ReportOptions options_for(const ReportChoice& choice, ReportOptions options);

}  // namespace accelkit
