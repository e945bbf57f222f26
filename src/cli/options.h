#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace accelkit {

using Arguments = std::vector<std::string>;

struct Option {
  char letter;  // 0 for none
  const char* name;
  const char* value_name;  // null for a flag
  const char* help;
  // Gets the value. For a flag, that is "true" or "false".
  std::function<void(const std::string&)> take;
};

std::function<void(const std::string&)> store(std::string& value);
std::function<void(const std::string&)> store(bool& flag);
// Adds the value's comma-separated parts.
std::function<void(const std::string&)> store(std::vector<std::string>& list);

struct CommandLine {
  std::string usage;
  std::string description;
  std::vector<Option> options;
  bool operands_are_a_command = false;  // so that options after the first are the command's
};

// Returns the operands, or nothing if it printed the help. Throws UsageError.
std::optional<Arguments> parse(const CommandLine& command_line, Arguments arguments);

}  // namespace accelkit
