// For reading and writing the exports of Nsight Systems.
#pragma once

#include <cstdint>
#include <string_view>

namespace accelkit::nsight {

// A globalTid has the thread in its low 24 bits, the process in the next 24, and the machine above.
// A globalPid is the same with the thread cleared.
inline constexpr int thread_bits = 24;
inline constexpr int64_t id_mask = (1 << thread_bits) - 1;

// Values of the column eventClass, as ENUM_NSYS_EVENT_CLASS lists them.
inline constexpr int64_t os_call_class = 27;
inline constexpr int64_t cudnn_class = 28;
inline constexpr int64_t cublas_class = 29;
inline constexpr int64_t openmp_class = 78;
inline constexpr int64_t system_call_class = 107;

inline constexpr std::string_view send_waits_metric = "IB: Send waits";

}  // namespace accelkit::nsight
