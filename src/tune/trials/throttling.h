#pragma once

#include <chrono>

#include "base/held_signals.h"
#include "profile/machine/device_sensors.h"
#include "tune/spec/spec.h"

namespace accelkit::tune {

// Tells whether one of this node's GPUs runs slower than it did for the other trials.
class Throttling {
 public:
  explicit Throttling(const Spec& spec) : spec_(spec) {}

  // Returns a text such as "throttled by heat", or "" if no GPU is.
  std::string reason();

  // Returns whether the throttling has ended within a few seconds. Once that has been in vain, it
  // does not wait again until the throttling has ended by itself.
  bool wait_for_end(const HeldSignals& signals);

 private:
  struct Gpu {
    machine::DeviceSensors sensors;
    std::vector<int64_t> capped_clocks = {};  // The latest clocks at the power limit.

    std::string read_reason();
  };

  void open_gpus();

  const Spec& spec_;
  std::optional<std::vector<Gpu>> gpus_;
  std::chrono::steady_clock::time_point next_reading_;
  std::string reason_;
  bool is_lasting_ = false;
};

}  // namespace accelkit::tune
