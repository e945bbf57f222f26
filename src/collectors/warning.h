#pragma once

#include <cstdarg>
#include <cstdio>

#include "capture/writer.h"

namespace accelkit {

// Stores a sentence that every report of the capture shows.
template <bool IsLoss = false>
[[gnu::format(printf, 1, 2)]] void warn(const char* format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  capture::write(capture::LossWarningRecord{capture::now(), IsLoss}, text);
}

// warn<of_loss>() also marks the capture as incomplete, so that `diff` and `tune` do not trust it.
inline constexpr bool of_loss = true;

}  // namespace accelkit
