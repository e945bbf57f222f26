#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace accelkit {

// The one way to report a failure. The message names the file, the cause and what to do.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The command line is wrong, whatever the files hold. Exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The system's description of errno.
std::string errno_text();

}  // namespace accelkit
