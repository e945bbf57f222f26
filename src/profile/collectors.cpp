#include "profile/collectors.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "base/process.h"
#include "base/text.h"
#include "capture/format.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

struct Collector {
  std::string_view name;
  const char* variable;  // which its API reads to load it
  bool variable_is_a_list;
  bool is_backend;
};

constexpr std::array collectors{
    Collector{"opencl", "OPENCL_LAYERS", true, true},
    Collector{"nvtx", "NVTX_INJECTION64_PATH", false, false},
};

fs::path library_of(const Collector& collector) {
  return fs::path(own_executable()).parent_path().parent_path() / "lib" / "accelkit" /
         fmt::format("libaccelkit_{}.so", collector.name);
}

void add_variable(const Collector& collector, const fs::path& library, Variables& variables) {
  const char* set = getenv(collector.variable);
  const std::string before = set == nullptr ? "" : set;
  if (collector.variable_is_a_list && library.native().find(':') != std::string::npos) {
    throw Error("{} cannot hold a path with a colon; move accelkit out of {}", collector.variable,
                library.parent_path().string());
  }
  if (before.empty() || before == library) {
    variables.emplace_back(collector.variable, library);
  } else if (collector.variable_is_a_list) {
    // The first is nearest the driver, where it also sees what other layers queue.
    variables.emplace_back(collector.variable, library.string() + ':' + before);
  } else {
    tell(fmt::format("{} names another tool, so {} is not recorded; unset it to record",
                     collector.variable, collector.name));
  }
}

}  // namespace

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  for (const Collector& collector : collectors) {
    if (collector.is_backend) names.emplace_back(collector.name);
  }
  return names;
}

Variables collector_variables(const std::string& backend) {
  if (!backend.empty() && std::ranges::count(backend_names(), backend) == 0) {
    throw UsageError("there is no back end '{}'; -d takes {}", backend,
                     join(backend_names(), ", "));
  }
  Variables variables;
  for (const Collector& collector : collectors) {
    if (collector.is_backend && !backend.empty() && collector.name != backend) continue;
    const fs::path library = library_of(collector);
    if (fs::exists(library)) {
      add_variable(collector, library, variables);
    } else if (collector.name == backend) {
      throw Error("{} is missing; build accelkit again with that API's headers installed",
                  library.string());
    } else {
      tell(fmt::format("{} is missing, so {} is not recorded", library.string(), collector.name));
    }
  }
  return variables;
}

bool any_collector_attached(const std::string& rank_folder) {
  std::error_code ignored;  // the program may have deleted it
  return std::ranges::any_of(
      fs::directory_iterator(rank_folder, ignored), [](const fs::path& file) {
        return file.extension() == capture::record_file_suffix &&
               !file.filename().native().starts_with(capture::supervisor_name);
      });
}

std::vector<std::string> why_nothing_attached() {
  return {
      "It may use another API. CUDA, HIP and Level Zero work is not recorded yet; for CUDA, run "
      "`nsys profile` and give its file to `accelkit report`.",
      "Its OpenCL loader may predate layers, as some that come with a vendor's toolkit do. Check "
      "with `ldd`, and put ocl-icd 2.3 or later first in LD_LIBRARY_PATH.",
      "It may have found no OpenCL platform (see `clinfo -l`), or ended before its first call.",
      "It may run where our environment does not reach: under sudo, env -i or ssh, in a container, "
      "or as a setuid program."};
}

}  // namespace accelkit
