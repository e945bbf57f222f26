#pragma once

#include <string_view>
#include <vector>

#include "profile/collectors.h"
#include "profile/request.h"

namespace accelkit {

// What a back end does to one run.
struct Recorder {
  Variables variables;
};

// A way to record a device's work: what -d chooses.
struct Backend {
  std::string_view name;
  bool sees_accesses = false;  // at the price of true times
  // Whether it is used without -d. Null for never.
  bool (*suits_machine)() = nullptr;
  // Throws Error if it cannot record this request here. It changes nothing.
  Recorder (*prepare)(const ProfileRequest&) = nullptr;
};

#define ACCELKIT_BACKEND(backend) extern const Backend backend;
#include "profile/backends/list.inc"
#undef ACCELKIT_BACKEND

// The back end that the user named must work. Otherwise a timeline takes all that suit the machine
// and runs without those that fail, while accesses take the first that suits.
std::vector<Recorder> choose_recorders(const ProfileRequest& request, bool tell_problems);

}  // namespace accelkit
