// What the commands that run a user's program share.
#pragma once

#include <cstdint>

#include "base/process.h"
#include "cli/options.h"

namespace accelkit {

// Returns the status that a shell gives for a command that it cannot run, and says why; or 0.
int check_program(const std::string& name);

// The same, for a program that could not be executed with this errno.
int tell_start_error(const std::string& name, int error);

// Replaces this process. If that fails, it returns as check_program() does.
int become_program(const Command& command);

// As parse(), but bad usage has status 1, as in the scripts that drop-ins replace.
Arguments parse_as_script(const CommandLine& command_line, const Arguments& arguments);

// A bare number is seconds here, as it is to sleep and timeout. Returns nanoseconds.
int64_t parse_seconds(const std::string& text);

}  // namespace accelkit
