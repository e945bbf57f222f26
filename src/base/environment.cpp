#include "base/environment.h"

#include <cstdlib>

#include "base/error.h"

namespace accelkit {

std::optional<std::string> variable(const std::string& name) {
  const char* value = getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

bool is_set(const std::string& name) {
  return getenv(name.c_str()) != nullptr;
}

void set_variables(const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

std::string cache_folder(const std::string& name) {
  const std::string cache = variable("XDG_CACHE_HOME").value_or("");
  if (cache.starts_with('/')) return cache + "/accelkit/" + name;
  if (const auto home = variable("HOME")) return *home + "/.cache/accelkit/" + name;
  throw Error("there is no cache folder to keep {} in; set XDG_CACHE_HOME", name);
}

}  // namespace accelkit
