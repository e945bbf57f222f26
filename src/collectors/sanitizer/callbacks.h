#pragma once

namespace accelkit::sanitizer {

// False, with a warning, if nothing will be recorded.
bool start_callbacks();

// Waits for all launches and records them. Only in the process that started the callbacks.
void record_what_is_left();

}  // namespace accelkit::sanitizer
