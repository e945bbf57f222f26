#include "base/paths.h"

#include <filesystem>

#include "base/environment.h"
#include "base/error.h"

namespace accelkit {

namespace fs = std::filesystem;

std::string as_operand(const std::string& path) {
  return path.starts_with('-') ? "./" + path : path;
}

std::string as_program(const std::string& name) {
  return name.find('/') == std::string::npos ? name : as_operand(name);
}

// The link is to the folder, so that a library still finds its neighbours.
std::string as_list_entry(const std::string& path, const char* list, const char* separators) {
  const auto is_plain = [&](const std::string& name) {
    return name.find_first_of(separators) == std::string::npos;
  };
  if (is_plain(path)) return path;
  const fs::path folder = fs::path(path).parent_path();
  const fs::path link = fs::path(cache_folder("libraries")) /
                        fmt::format("{:016x}", std::hash<std::string>{}(folder));
  std::error_code ignored;  // Another rank may be making the same link.
  fs::create_directories(link.parent_path(), ignored);
  fs::create_directory_symlink(folder, link, ignored);
  if (!is_plain(link) || !fs::equivalent(link, folder, ignored)) {
    throw Error(
        "{} cannot hold the path {}; set XDG_CACHE_HOME to a writable folder with no space or "
        "colon "
        "in its name",
        list, path);
  }
  return link / fs::path(path).filename();
}

}  // namespace accelkit
