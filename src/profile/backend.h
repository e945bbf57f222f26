#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "base/supervise.h"
#include "capture/rank.h"
#include "model/trace.h"
#include "profile/collectors.h"
#include "profile/request.h"

namespace accelkit {

struct EndedRun {
  std::filesystem::path capture;
  capture::Rank rank;  // of this `profile`
  Ending ending;
  std::optional<Interval> window;  // from --delay and --duration, on the capture's clock
};

// What a back end does to one run.
struct Recorder {
  Variables variables = {};
  Command wrapper = {};  // a command that becomes the program which follows it
  std::function<void(const EndedRun&)> finish = {};
};

// One that only loads a collector.
Recorder recorder_for(const Collector& collector);

// Throws Error if -d named a CUDA back end and this machine has no driver. For a launcher, whose
// ranks may run where the GPUs are, it only warns.
void require_nvidia_driver(const ProfileRequest& request);

// A way to record a device's work: what -d chooses.
struct Backend {
  std::string_view name;
  std::string_view records;
  bool sees_accesses = false;  // at the price of true times
  // Whether it is used without -d. Null for never.
  bool (*suits_machine)() = nullptr;
  // Throws Error if it cannot record this request here. Dropping the result undoes all.
  Recorder (*prepare)(const ProfileRequest&) = nullptr;

  // For `doctor`. It returns the devices or the vendor's tool, and throws Error for what is
  // missing.
  std::vector<std::string> (*probe)() = nullptr;
  // If there is one, the probe is recorded, and must load it.
  std::string_view collector = {};
  std::string_view if_not_loaded = {};
};

#define ACCELKIT_BACKEND(backend) extern const Backend backend;
#include "profile/backends/list.inc"
#undef ACCELKIT_BACKEND

std::span<const Backend* const> all_backends();

// Throws UsageError.
const Backend& find_backend(const std::string& name);

// The back end that the user named must work. Otherwise a timeline takes all that suit the machine
// and runs without those that fail, while accesses take the first that suits.
std::vector<Recorder> choose_recorders(const ProfileRequest& request, bool tell_problems);

}  // namespace accelkit
