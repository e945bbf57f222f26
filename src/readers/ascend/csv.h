#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit {

// torch_npu's kernel_details.csv, and msprof's op_summary_*.csv and task_time_*.csv.
Recognizer recognize_ascend_csv;

}  // namespace accelkit
