#pragma once

#define TOML_HEADER_ONLY 0
#include <toml++/toml.h>

namespace accelkit {

// Throws Error, with the line.
toml::table read_toml(const std::string& path);

// A string, number or truth value as it would stand on a command line; nothing for other nodes.
std::optional<std::string> as_word(const toml::node& node);

}  // namespace accelkit
