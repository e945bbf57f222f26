#pragma once

#include <cstdint>
#include <string>

#include "base/supervise.h"
#include "profile/request.h"

namespace accelkit {

struct ProfileResult {
  std::string capture;
  Ending ending;
  int32_t rank = 0;
  bool is_last = false;   // of the job's ranks to finish
  bool attached = false;  // whether any process loaded a collector
};

// Runs the program under the back ends and collectors. If it throws, the program has not run.
ProfileResult profile(const ProfileRequest& request);

}  // namespace accelkit
