#pragma once

#include <cstdint>
#include <string>

#include "profile/supervise.h"

namespace accelkit {

struct ProfileRequest {
  Command command;
  std::string output;   // empty for a numbered name
  std::string backend;  // empty for every one
  bool replace = false;
  int64_t size_limit = 2'000'000'000;  // about 15 million launches
};

struct ProfileResult {
  std::string capture;
  Ending ending;
  bool attached = false;  // whether any process loaded a collector
};

// Runs the program under the collectors. If it throws, the program has not run.
ProfileResult profile(const ProfileRequest& request);

}  // namespace accelkit
