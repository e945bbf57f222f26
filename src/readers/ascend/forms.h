#pragma once

#include "readers/jobs/vendor_file.h"

namespace accelkit::ascend {

// torch_npu's files add operators to msprof's. Tables have kernels only, and task_time's are less
// exact.
inline constexpr Form torch_database{"Ascend", 7};
inline constexpr Form torch_timeline{"Ascend", 6};
inline constexpr Form msprof_database{"Ascend", 5};
inline constexpr Form msprof_timeline{"Ascend", 4};
inline constexpr Form kernel_details{"Ascend", 3};
inline constexpr Form op_summary{"Ascend", 2};
inline constexpr Form task_time{"Ascend", 1};

// Adds what the file's place tells: the output folder that it belongs to, and that folder's rank.
VendorFile at_home(VendorFile file);

}  // namespace accelkit::ascend
