#include "profile/profile.h"

#include <array>
#include <filesystem>

#include "capture/window_settings.h"
#include "capture/writer.h"
#include "profile/capture_folder.h"
#include "profile/collectors.h"
#include "profile/job_identity.h"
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

constexpr const char* operators_variable = "ACCELKIT_TORCH_OPERATORS";

// A restarted job must neither be refused nor replace the record of the attempt that failed.
std::string name_for_this_attempt(std::string output) {
  while (output.size() > 1 && output.ends_with('/')) output.pop_back();
  for (const char* variable : {"SLURM_RESTART_COUNT", "TORCHELASTIC_RESTART_COUNT"}) {
    const char* count = getenv(variable);
    const long restarts = count == nullptr ? 0 : strtol(count, nullptr, 10);
    if (restarts > 0) output += ".restart-" + std::to_string(restarts);
  }
  return output;
}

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
  const capture::Rank rank = capture::own_rank();
  for (const char* inherited :
       {capture::ranks_variable, capture::from_variable, capture::until_variable,
        capture::trigger_variable, operators_variable}) {
    unsetenv(inherited);  // from an outer `profile`
  }
  Variables variables = collector_variables({request.backend, request.mpi, rank.number == 0});
  const Claimant claimant{job_identity(rank), rank, request.ranks};
  const CaptureFolder folder =
      request.output.empty()
          ? CaptureFolder::claim_numbered(request.command[0], claimant)
          : CaptureFolder::claim(name_for_this_attempt(request.output), claimant, request.replace);
  variables.emplace_back(capture::folder_variable, folder.root());
  variables.emplace_back(capture::limit_variable, std::to_string(request.size_limit));
  if (!request.ranks.empty()) variables.emplace_back(capture::ranks_variable, request.ranks);
  if (!request.operators) variables.emplace_back(operators_variable, "0");

  capture::start({folder.root().c_str(), capture::supervisor_name,
                  static_cast<uint64_t>(request.size_limit), rank});
  record_setting(request.command);
  for (auto& variable : request.window.begin(folder.root()))
    variables.push_back(std::move(variable));
  const Ending ending = supervise(request.command, variables);
  capture::finish(ending.status.code, ending.status.signal);
  if (ending.start_error != 0) folder.discard();
  const bool is_last = folder.finish();
  return {folder.path(), ending, rank.number, is_last,
          is_last && any_collector_attached(folder.root())};
}

}  // namespace accelkit
