#include "base/system_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file.h"
#include "base/numbers.h"

namespace accelkit {

std::optional<std::string> read_system_file(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t bytes = 0; (bytes = read(file.get(), buffer.data(), buffer.size())) != 0;) {
    if (bytes < 0) return std::nullopt;
    text.append(buffer.data(), bytes);
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string field_of(const std::string& text, const std::string& key) {
  const size_t line = ('\n' + text).find('\n' + key);
  if (line == std::string::npos) return "";
  const size_t start = std::min(text.find_first_not_of(" \t", line + key.size()), text.size());
  return text.substr(start, text.find_first_of(" \t\n", start) - start);
}

int parent_of(int pid) {
  const auto status = read_system_file("/proc/" + std::to_string(pid) + "/status");
  return parse_count(field_of(status.value_or(""), "PPid:")).value_or(0);
}

std::vector<int> own_children() {
  std::vector<int> children;
  for (const std::string& name : names_in("/proc")) {
    const std::optional<int> pid = parse_count(name);
    if (pid && parent_of(*pid) == getpid()) children.push_back(*pid);
  }
  return children;
}

}  // namespace accelkit
