#pragma once

#include <functional>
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
  std::vector<std::string> choices = {};  // that shells offer; with none, they offer files

  // "-o, --output FILE".
  [[nodiscard]] std::string spelled() const;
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

// What parse() throws for --help. The options' `take`s are of no use by the time it is caught.
struct HelpRequest {
  CommandLine command_line;
};

std::string help_text(const CommandLine& command_line);

// Returns the operands. Throws UsageError or HelpRequest.
Arguments parse(const CommandLine& command_line, Arguments arguments);

}  // namespace accelkit
