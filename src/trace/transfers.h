#pragma once

#include <array>
#include <string_view>

namespace accelkit {

// The words for a copy's direction in every reader's names, in the order of CUPTI's copy kinds.
inline constexpr std::array<std::string_view, 14> copy_directions{"Unknown",
                                                                  "Host-to-Device",
                                                                  "Device-to-Host",
                                                                  "Host-to-Array",
                                                                  "Array-to-Host",
                                                                  "Array-to-Array",
                                                                  "Array-to-Device",
                                                                  "Device-to-Array",
                                                                  "Device-to-Device",
                                                                  "Host-to-Host",
                                                                  "Peer-to-Peer",
                                                                  "Unified Host-to-Device",
                                                                  "Unified Device-to-Host",
                                                                  "Unified Device-to-Device"};

}  // namespace accelkit
