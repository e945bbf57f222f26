// Keeps Ctrl-C, SIGTERM and their like from leaving work half done. Ignored signals stay ignored.
#pragma once

#include <string_view>

namespace accelkit {

// For a library in another program's process: from now on, nothing here installs a handler.
void leave_signals_alone();

// The one file to remove if a signal ends the process, or null. The text must last until the next
// call.
void remove_on_signal(const char* path);

// While one lasts, SIGINT, SIGTERM and SIGHUP end the process only at its destruction, so that what
// was made after it can finish, or clear up. A second Ctrl-C ends it at once.
class PostponedInterrupt {
 public:
  // `note` is a line for stderr, should a signal come. It must last as long as this.
  explicit PostponedInterrupt(std::string_view note = {});
  PostponedInterrupt(const PostponedInterrupt&) = delete;
  PostponedInterrupt& operator=(const PostponedInterrupt&) = delete;
  ~PostponedInterrupt();

 private:
  const std::string_view note_;
  const std::string_view* outer_;
};

// Whether such a signal is waiting.
bool is_interrupted();

// Throws Error if so, to unwind to the PostponedInterrupt.
void throw_if_interrupted();

}  // namespace accelkit
