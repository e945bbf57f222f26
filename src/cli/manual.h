// The man page and the shells' completions, made from the commands' own option tables.
#pragma once

#include <span>

#include "cli/options.h"

namespace accelkit {

struct CommandHelp {
  std::string_view name;
  std::string_view summary;
  CommandLine line;
};

std::string man_page(std::span<const CommandHelp> commands);
std::string bash_completion(std::span<const CommandHelp> commands);
std::string zsh_completion(std::span<const CommandHelp> commands);

}  // namespace accelkit
