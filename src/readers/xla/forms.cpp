#include "readers/xla/forms.h"

#include <ctime>
#include <filesystem>

namespace accelkit::xla {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const std::string& path) {
  return fs::absolute(path).lexically_normal().parent_path();
}

size_t find_ending(const std::string& name) {
  return std::min(name.rfind(".xplane.pb"), name.rfind(".trace.json"));
}

// perfetto_trace.json.gz is a copy of another file in its folder, whose host it does not name.
std::string host_beside(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
    if (find_ending(path.filename()) != std::string::npos) return host_in_path(path);
  }
  return {};
}

}  // namespace

std::string host_in_path(const std::string& path) {
  const std::string name = fs::path(path).filename();
  return name.substr(0, find_ending(name));
}

VendorFile at_home(VendorFile file, bool is_json) {
  const fs::path folder = folder_of(file.path);
  const std::string host = host_in_path(file.path);
  const bool is_copy = host.starts_with("perfetto_trace.json");
  file.form = &xspace_form;
  if (is_json) file.form = is_copy ? &perfetto_form : &json_form;
  file.home = folder / (is_copy ? host_beside(folder) : host);
  return file;
}

int64_t time_in_path(const std::string& path) {
  constexpr int last_year = 200;  // counted from 1900, and within the range of our times
  std::tm time{};
  const std::string name = folder_of(path).filename();
  const char* end = strptime(name.c_str(), "%Y_%m_%d_%H_%M_%S", &time);
  if (end == nullptr || *end != '\0' || time.tm_year < 100 || time.tm_year > last_year) return 0;
  return int64_t{timegm(&time)} * 1'000'000'000;
}

}  // namespace accelkit::xla
