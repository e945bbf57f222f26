// rocprofv3 sets the environment and becomes the program. Its library, in every process that uses
// the GPU, writes one file as that process exits.
#include <unistd.h>

#include "base/error.h"
#include "profile/external/vendor_run.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

constexpr VendorTool rocprof{"rocm", "rocprofv3", "ROCM_PATH", "/opt/rocm", CLOCK_BOOTTIME};

std::vector<VendorOutput> outputs_in(const fs::path& folder) {
  std::vector<VendorOutput> outputs;
  for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
    if (file.native().ends_with("_results.db") || file.native().ends_with("_results.json"))
      outputs.push_back({file});
  }
  return outputs;
}

Recorder prepare(const ProfileRequest& request) {
  const std::string help = rocprof.help();
  const auto offers = [&](const char* word) { return help.find(word) != std::string::npos; };
  const auto run = std::make_shared<VendorRun>(rocprof, request);
  Command wrapper{rocprof.find(), "--hip-runtime-trace", "--kernel-trace", "--memory-copy-trace",
                  "--marker-trace"};
  // ROCm 6.4 added allocations, and 7.0 the database. CSV lacks the sizes of copies.
  if (offers("--memory-allocation-trace")) wrapper.emplace_back("--memory-allocation-trace");
  wrapper.insert(wrapper.end(), {"--output-format", offers("rocpd") ? "rocpd" : "json", "-d",
                                 run->folder(), "-o", "%pid%", "--"});
  return {.wrapper = wrapper, .finish = [run](const EndedRun& ended) {
            run->finish(ended, outputs_in(run->folder()));
          }};
}

bool has_driver() {
  return access("/dev/kfd", R_OK | W_OK) == 0;
}

std::vector<std::string> probe() {
  const std::string tool = rocprof.find();
  if (!has_driver())
    throw Error("cannot open /dev/kfd; that needs AMD's driver, and you in the group `render`");
  return {tool};
}

}  // namespace

const Backend rocm_backend{.name = "rocm",
                           .records = "HIP programs",
                           .suits_machine = has_driver,
                           .prepare = prepare,
                           .probe = probe};

}  // namespace accelkit
