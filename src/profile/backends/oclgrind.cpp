// Oclgrind is made the program's only OpenCL driver. Its own wrapper preloads it instead, which
// bypasses layers and crashes programs that open the loader with dlopen.
#include <filesystem>

#include "base/error.h"
#include "profile/backend.h"
#include "profile/backends/probes.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

// Empty if there is none.
std::string find_driver() {
  for (const std::string& wrapper : find_programs("oclgrind")) {
    const fs::path prefix = fs::canonical(wrapper).parent_path().parent_path();
    for (const char* folder : {"lib/oclgrind", "lib", "lib64"}) {
      const fs::path driver = prefix / folder / "liboclgrind-rt-icd.so";
      if (fs::exists(driver)) return driver;
    }
  }
  return "";
}

bool is_installed() {
  return !find_driver().empty();
}

Recorder prepare(const ProfileRequest& request) {
  const std::string driver = find_driver();
  if (driver.empty()) {
    throw Error(
        "PATH has no oclgrind with a liboclgrind-rt-icd.so beside it; install oclgrind (apt)");
  }
  Recorder recorder = opencl_backend.prepare(request);
  add_collector({"libaccelkit_oclgrind.so", "OCLGRIND_PLUGINS", Place::last}, recorder.variables);
  // ocl-icd takes a library in the first. Khronos's loader finds no folder there, and so no other
  // driver, and takes the second.
  for (const char* name : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"})
    recorder.variables.emplace_back(name, driver);
  return recorder;
}

}  // namespace

const Backend oclgrind_backend{.name = "oclgrind",
                               .records = "accesses of OpenCL kernels",
                               .sees_accesses = true,
                               .suits_machine = is_installed,
                               .prepare = prepare,
                               .probe = [] { return probe_opencl(true); },
                               .collector = "oclgrind",
                               .if_not_loaded = "build accelkit with the headers of this Oclgrind"};

}  // namespace accelkit
