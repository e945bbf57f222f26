#pragma once

namespace accelkit::cuda {

// The path of the only libcupti to try.
inline constexpr const char* cupti_variable = "ACCELKIT_CUPTI";

// Offers dlopen() handles of libcupti, the likeliest to suit the program first, until `accept`
// returns true.
void search_for_cupti(bool (*accept)(void* library));

}  // namespace accelkit::cuda
