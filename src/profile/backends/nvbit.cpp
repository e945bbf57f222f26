// The user's own build of NVBit's mem_trace, with our collector preloaded to read what it prints.
#include <filesystem>

#include "base/error.h"
#include "profile/backend.h"

namespace accelkit {
namespace {

std::string find_mem_trace() {
  std::string tool = variable("ACCELKIT_NVBIT").value_or("");
  if (!std::filesystem::is_regular_file(tool)) {
    throw Error(
        "{}build tools/mem_trace of an NVBit release, and set ACCELKIT_NVBIT to its mem_trace.so",
        tool.empty() ? "" : tool + " is not a file; ");
  }
  return tool;
}

Recorder prepare(const ProfileRequest& request) {
  // mem_trace sees no allocations or copies, which are all that these tools want.
  if (!request.tool.needs_accesses()) return cuda_backend.prepare(request);

  const std::string tool = find_mem_trace();
  if (!variable("CUDA_INJECTION64_PATH").value_or("").empty()) {
    throw Error("CUDA_INJECTION64_PATH names another tool; unset it");
  }
  require_nvidia_driver(request);
  Variables variables{{"CUDA_INJECTION64_PATH", std::filesystem::absolute(tool)},
                      {"NOBANNER", "1"}};
  add_preloaded("libaccelkit_nvbit.so", variables);
  return {variables};
}

}  // namespace

const Backend nvbit_backend{.name = "nvbit",
                            .records = "accesses of CUDA kernels",
                            .sees_accesses = true,
                            .prepare = prepare,
                            .probe = [] { return std::vector{find_mem_trace()}; }};

}  // namespace accelkit
