#include "profile/profile.h"

#include <array>
#include <filesystem>

#include "capture/writer.h"
#include "profile/capture_folder.h"
#include "profile/collectors.h"
#include "profile/supervise.h"

namespace accelkit {
namespace {

// All that a capture holds of the environment, so that it is safe to share.
constexpr std::array performance_variables{
    "OMP_NUM_THREADS",      "OMP_PLACES",           "OMP_PROC_BIND",
    "MKL_NUM_THREADS",      "OPENBLAS_NUM_THREADS", "KMP_AFFINITY",
    "CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING", "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",  "ZE_AFFINITY_MASK",     "ASCEND_RT_VISIBLE_DEVICES",
};

void record_property(std::string_view key, std::string_view value) {
  capture::write(capture::PropertyRecord{capture::name_id(key)}, value);
}

void record_setting(const Command& command) {
  record_property("program", std::filesystem::path(command[0]).filename().native());
  for (const char* name : performance_variables) {
    if (const char* value = getenv(name)) record_property(name, value);
  }
}

}  // namespace

ProfileResult profile(const ProfileRequest& request) {
  Variables variables = collector_variables(request.backend);
  CaptureFolder folder = request.output.empty()
                             ? CaptureFolder::create_numbered(request.command[0])
                             : CaptureFolder::create(request.output, request.replace);
  const std::string root = std::filesystem::canonical(folder.path());
  variables.emplace_back(capture::folder_variable, root);
  variables.emplace_back(capture::limit_variable, std::to_string(request.size_limit));

  capture::start(
      {root.c_str(), capture::supervisor_name, static_cast<uint64_t>(request.size_limit)});
  record_setting(request.command);
  const Ending ending = supervise(request.command, variables);
  capture::finish(ending.status.code, ending.status.signal);
  if (ending.start_error != 0) folder.discard();
  return {folder.path(), ending, any_collector_attached(folder.rank_folder())};
}

}  // namespace accelkit
