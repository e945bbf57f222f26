#pragma once

#include <cstdint>
#include <string>

#include "profile/recording_window.h"
#include "profile/supervise.h"

namespace accelkit {

struct ProfileRequest {
  Command command;
  std::string output;   // empty for a numbered name
  std::string backend;  // empty for every one
  std::string ranks;    // "0,4-7"; empty for all
  RecordingWindow window;
  bool operators = true;  // PyTorch's, as ranges
  bool mpi = true;
  bool replace = false;
  int64_t size_limit = 2'000'000'000;  // about 15 million launches
};

struct ProfileResult {
  std::string capture;
  Ending ending;
  int32_t rank = 0;
  bool is_last = false;   // of the job's ranks to finish
  bool attached = false;  // whether any process loaded a collector
};

// Runs the program under the collectors. If it throws, the program has not run.
ProfileResult profile(const ProfileRequest& request);

}  // namespace accelkit
