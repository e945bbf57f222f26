// For reading and writing the exports of Nsight Systems.
#pragma once

#include <cstdint>

namespace accelkit::nsight {

// A globalTid has the thread in its low 24 bits, the process in the next 24, and the machine above.
// A globalPid is the same with the thread cleared.
inline constexpr int thread_bits = 24;
inline constexpr int64_t id_mask = (1 << thread_bits) - 1;

}  // namespace accelkit::nsight
