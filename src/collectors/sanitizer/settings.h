#pragma once

#include "capture/access_settings.h"

namespace accelkit::sanitizer {

// Set before the first callback.
inline constinit capture::AccessSettings settings{};

}  // namespace accelkit::sanitizer
