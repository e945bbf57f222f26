#pragma once

#include <atomic>

#include "collectors/opencl/layer.h"

namespace accelkit::opencl {

struct Device {
  uint32_t id = 0;
  std::atomic<uint32_t> clock_samples = 0;
  std::atomic<int64_t> next_sample_time = 0;
};

// Describes the device in the capture on first sight. A sub-device counts as its root. The result
// lasts as long as the process, and has id 0 if the device cannot be known.
Device& known_device(cl_device_id handle);

}  // namespace accelkit::opencl
