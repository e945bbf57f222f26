#pragma once

#include <cstdarg>
#include <cstdio>

#include "capture/writer.h"

namespace accelkit {

// Stores a sentence that every report of the capture shows.
[[gnu::format(printf, 1, 2)]] inline void warn(const char* format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  capture::write(capture::WarningRecord{capture::now()}, text);
}

}  // namespace accelkit
