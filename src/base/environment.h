#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace accelkit {

// Names and values, to be added to an environment.
using Variables = std::vector<std::pair<std::string, std::string>>;

// From this process's environment.
std::optional<std::string> variable(const std::string& name);
bool is_set(const std::string& name);
void set_variables(const Variables& variables);

// A folder of ours in the user's cache, which may not exist yet. Throws Error if there is no home.
std::string cache_folder(const std::string& name);

}  // namespace accelkit
