#pragma once

#include "cli/report_request.h"

namespace accelkit {

Format nsys_format();

// Runs one report, with the lines that `nsys stats` prints around it.
void write_as_nsys_does(const ReportTask& task, const ReportRequest& request, const Job& job,
                        const std::shared_ptr<Warnings>& warnings);

}  // namespace accelkit
