// NVIDIA's driver loads one tool: our CUPTI collector for times, or our Compute Sanitizer one for
// accesses.
#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"
#include "base/message.h"
#include "place/launcher.h"
#include "profile/backend.h"
#include "profile/backends/probes.h"

namespace accelkit {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
constexpr const char* ignored_variable =
    "ask whether this machine lets tools use CUDA_INJECTION64_PATH";

// The second is WSL's.
bool has_driver() {
  return std::filesystem::exists("/dev/nvidiactl") ||
         std::filesystem::exists("/usr/lib/wsl/lib/libcuda.so.1");
}

Recorder prepare_cupti(const ProfileRequest& request) {
  require_nvidia_driver(request);
  try {
    return recorder_for({"libaccelkit_cuda.so", injection_variable, Place::alone});
  } catch (const Error&) {
    if (request.backend.empty() && !has_driver()) return {};  // nothing is lost
    throw;
  }
}

Recorder prepare_sanitizer(const ProfileRequest& request) {
  require_nvidia_driver(request);
  return recorder_for({"libaccelkit_sanitizer.so", injection_variable, Place::alone});
}

}  // namespace

void require_nvidia_driver(const ProfileRequest& request) {
  // Jetson's driver has other device files, so the library counts too.
  if (request.backend.empty() || has_driver() || dlopen("libcuda.so.1", RTLD_LAZY) != nullptr)
    return;
  const std::string launcher = place::launcher_in(request.command);
  if (launcher.empty()) throw Error("this machine has no NVIDIA driver; run on a node with a GPU");
  tell(
      fmt::format("this machine has no NVIDIA driver, so -d {} records only the ranks that {} "
                  "starts on other machines",
                  request.backend, launcher));
}

const Backend cuda_backend{.name = "cuda",
                           .records = "CUDA programs",
                           .suits_machine = [] { return true; },
                           .prepare = prepare_cupti,
                           .probe = probe_cuda,
                           .collector = "cuda",
                           .if_not_loaded = ignored_variable};

const Backend nvc_backend{.name = "nvc",
                          .records = "accesses of CUDA kernels",
                          .sees_accesses = true,
                          .suits_machine = has_driver,
                          .prepare = prepare_sanitizer,
                          .probe = probe_cuda,
                          .collector = "sanitizer",
                          .if_not_loaded = ignored_variable};

}  // namespace accelkit
