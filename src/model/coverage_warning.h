#pragma once

#include <string_view>

namespace accelkit {

// How the warning begins that says what a size limit has left of a rank. Each rank of a long job
// has one with other times, so a report tells only the first.
inline constexpr std::string_view coverage_warning_start = "To stay within --max-size, ";

// These two hold for many ranks at once, so a report tells them without a rank.
inline constexpr std::string_view launcher_warning_start = "The launcher ";
inline constexpr std::string_view no_end_warning =
    "The capture has no end: the job is still running, or was killed along with accelkit.";

}  // namespace accelkit
