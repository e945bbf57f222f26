#pragma once

#include "readers/source.h"

namespace accelkit {

inline constexpr std::string_view legacy_rocprof =
    "this is output of the legacy rocprof, which accelkit does not read; record with rocprofv3";

// What a source that no reader knows seems to be, and what to give in its place.
std::string_view why_unreadable(const Source& source);

}  // namespace accelkit
