// Copies records from a staging folder to the capture, in a process of its own.
//
// That process is in no process group of the job's and takes no signal but SIGKILL. So it finishes
// the copy and removes the folder even if `profile` is killed, or if recorded processes outlive it.
#pragma once

#include <vector>

#include "profile/staging/staging_folder.h"

namespace accelkit {

class Copier {
 public:
  // Returns nothing if collectors should write to the capture itself.
  static std::optional<Copier> start(const std::filesystem::path& capture);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path; }

  // Makes what the capture already holds of a rank count towards that rank's size limit.
  void carry_size_over(const std::filesystem::path& capture, int32_t rank) const;

  // Waits until all that has been recorded so far is in the capture. Returns a sentence for each
  // kind of loss. Processes that start from now on write to the capture itself.
  [[nodiscard]] std::vector<std::string> finish() const;

 private:
  Copier(StagingFolder folder, const std::filesystem::path& capture);

  StagingFolder folder_;
  Descriptor socket_;
};

}  // namespace accelkit
