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

// Where we go in a variable that the user has set too.
enum class Place { alone, first, last };

struct Collector {
  std::string_view name;
  const char* file;      // in lib/accelkit
  const char* variable;  // which makes a process load it
  Place place;
  const char* separators = ":";  // of a list
  bool is_backend = false;
  const char* device = nullptr;  // a build may lack the collector, which matters if this exists
};

constexpr std::array collectors{
    Collector{.name = "cuda",
              .file = "libaccelkit_cuda.so",
              .variable = "CUDA_INJECTION64_PATH",
              .place = Place::alone,
              .is_backend = true,
              .device = "/dev/nvidiactl"},
    // The first layer is nearest the driver, where it also sees what the others queue.
    Collector{.name = "opencl",
              .file = "libaccelkit_opencl.so",
              .variable = "OPENCL_LAYERS",
              .place = Place::first,
              .is_backend = true},
    Collector{"nvtx", "libaccelkit_nvtx.so", "NVTX_INJECTION64_PATH", Place::alone},
    Collector{"mpi", "libaccelkit_mpi.so", "LD_PRELOAD", Place::last, ": "},
    Collector{"pytorch", "python", "PYTHONPATH", Place::first},
};

std::string value_of(const char* variable) {
  const char* value = getenv(variable);
  return value == nullptr ? "" : value;
}

// Returns why it cannot be loaded, if it cannot.
std::string add_variable(const Collector& collector, const std::string& path,
                         Variables& variables) {
  const std::string before = value_of(collector.variable);
  if (collector.place != Place::alone &&
      path.find_first_of(collector.separators) != std::string::npos) {
    return fmt::format("{} cannot hold the path {}; move accelkit to a plainer one",
                       collector.variable, path);
  }
  if (std::ranges::count(split(before, ':'), path) > 0) return "";
  if (before.empty()) {
    variables.emplace_back(collector.variable, path);
  } else if (collector.place == Place::alone) {
    return fmt::format("{} names another tool; unset it", collector.variable);
  } else {
    variables.emplace_back(collector.variable, collector.place == Place::first
                                                   ? path + ':' + before
                                                   : before + ':' + path);
  }
  return "";
}

}  // namespace

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  for (const Collector& collector : collectors) {
    if (collector.is_backend) names.emplace_back(collector.name);
  }
  return names;
}

Variables collector_variables(const CollectorChoice& choice) {
  const auto& [backend, mpi, tell_problems] = choice;
  if (!backend.empty() && std::ranges::count(backend_names(), backend) == 0) {
    throw UsageError("there is no back end '{}'; -d takes {}", backend,
                     join(backend_names(), ", "));
  }
  const fs::path folder = fs::path(own_executable()).parent_path().parent_path() / "lib/accelkit";
  Variables variables;
  for (const Collector& collector : collectors) {
    if (collector.is_backend && !backend.empty() && collector.name != backend) continue;
    if (collector.name == "mpi" && !mpi) continue;
    const std::string path = folder / collector.file;
    const std::string problem =
        fs::exists(path) ? add_variable(collector, path, variables)
                         : path + " is missing; build it with that API's headers installed";
    if (problem.empty()) continue;
    if (collector.name == backend) throw Error("cannot record {}: {}", backend, problem);
    if (tell_problems && (collector.device == nullptr || fs::exists(collector.device))) {
      tell(fmt::format("{} is not recorded: {}", collector.name, problem));
    }
  }
  if (!mpi) return variables;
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
