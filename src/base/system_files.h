// Reading /proc and /sys, where a file that is missing or closed to us is no failure.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace accelkit {

// Without its last newline.
std::optional<std::string> read_system_file(const std::string& path);

// In order. Empty if the folder cannot be read.
std::vector<std::string> names_in(const std::string& folder);

// The first word after `key` at the start of a line, or "".
std::string field_of(const std::string& text, const std::string& key);

// 0 if the process is gone, or has no parent that we can see.
int parent_of(int pid);

std::vector<int> own_children();

}  // namespace accelkit
