#include "profile/collectors.h"

#include <algorithm>

#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/process.h"
#include "base/text.h"
#include "capture/format.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

std::string value_of(const char* variable) {
  const char* value = getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

Variable collector_variable(const Collector& collector) {
  const auto& [file, variable, place, separators] = collector;
  const std::string path =
      fs::path(own_executable()).parent_path().parent_path() / "lib/accelkit" / file;
  if (!fs::exists(path)) {
    throw Error("{} is missing; build it with that API's headers installed", path);
  }
  if (place != Place::alone && path.find_first_of(separators) != std::string::npos) {
    throw Error("{} cannot hold the path {}; move accelkit to a plainer one", variable, path);
  }
  const std::string before = value_of(variable);
  if (before.empty()) return {variable, path};
  if (std::ranges::count(split(before, ':'), path) > 0) return {variable, before};
  if (place == Place::alone) throw Error("{} names another tool; unset it", variable);
  return {variable, place == Place::first ? path + ':' + before : before + ':' + path};
}

Variables host_collector_variables(bool mpi, bool tell_problems) {
  Variables variables;
  const auto offer = [&](std::string_view name, const Collector& collector) {
    try {
      variables.push_back(collector_variable(collector));
    } catch (const Error& problem) {
      if (tell_problems) tell(fmt::format("{} is not recorded: {}", name, problem.what()));
    }
  };
  offer("nvtx", {"libaccelkit_nvtx.so", "NVTX_INJECTION64_PATH", Place::alone});
  offer("pytorch", {"python", "PYTHONPATH", Place::first});
  if (!mpi) return variables;
  offer("mpi", {"libaccelkit_mpi.so", "LD_PRELOAD", Place::last, ": "});
  // A program built with AddressSanitizer refuses to start after any preloaded library.
  const std::string sanitizer = value_of("ASAN_OPTIONS");
  variables.emplace_back("ASAN_OPTIONS",
                         "verify_asan_link_order=0" + (sanitizer.empty() ? "" : ':' + sanitizer));
  return variables;
}

bool any_collector_attached(const std::string& capture) {
  std::error_code ignored;  // the program may have deleted it
  return std::ranges::any_of(
      fs::recursive_directory_iterator(capture, ignored), [](const fs::path& file) {
        return file.extension() == capture::record_file_suffix &&
               !file.filename().native().starts_with(capture::supervisor_name);
      });
}

std::vector<std::string> why_nothing_attached() {
  return {
      "It may use another API. HIP and Level Zero work is not recorded.",
      "It may have found no device (see `nvidia-smi` or `clinfo -l`), or ended before its first "
      "call.",
      "Its OpenCL loader may predate layers, as some that come with a vendor's toolkit do. Check "
      "with `ldd`, and put ocl-icd 2.3 or later first in LD_LIBRARY_PATH.",
      "It may run where our environment does not reach: under sudo, env -i or ssh, in a container, "
      "or as a setuid program."};
}

}  // namespace accelkit
