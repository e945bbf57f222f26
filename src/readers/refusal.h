#pragma once

#include "readers/reader.h"

namespace accelkit {

// What a source that no reader knows seems to be, and what to give in its place.
std::string_view why_unreadable(const Source& source);

}  // namespace accelkit
