#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace accelkit {

// The reader of a pipe has seen enough. Thrown only where SIGPIPE is ignored.
class ClosedPipe : public Error {
 public:
  using Error::Error;
};

// Buffers text for a descriptor. What is not flushed is dropped, so a report that fails early
// prints nothing.
class Output {
 public:
  Output(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

  void write(std::string_view text);
  void flush();

  [[nodiscard]] bool is_terminal() const;
  // 0 if it is not a terminal.
  [[nodiscard]] size_t terminal_width() const;

 private:
  int descriptor_;
  std::string name_;
  std::string buffer_;
};

// Writes all of the text to stdout.
void print(std::string_view text);

}  // namespace accelkit
