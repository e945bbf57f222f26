#pragma once

#include <map>

#include "analysis/devices.h"
#include "model/interval_set.h"

namespace accelkit {

// How device time divides, each instant counted once however much work overlaps:
// compute + exposed_communication + memory + idle() is length().
struct Activity {
  Interval span;  // from the first work's start to the last work's end
  int64_t compute = 0;
  int64_t communication = 0;
  int64_t exposed_communication = 0;  // with no computation beside it
  int64_t memory = 0;                 // copies and fills with no kernel beside them

  int64_t paused = 0;  // of the span: not recorded, and so not known to be idle

  static void add_needs(Needs& needs);

  [[nodiscard]] int64_t busy() const { return compute + exposed_communication + memory; }
  [[nodiscard]] int64_t length() const { return span.length() - paused; }
  [[nodiscard]] int64_t idle() const { return length() - busy(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(span, compute, communication, exposed_communication, memory, paused);
  }
};

struct RankActivity {
  std::map<int64_t, Activity> devices;  // by Device::physical, for those that did any work
  Activity any_device;                  // as if all work ran on one
};

// Communication kernels must have been marked.
RankActivity measure_activity(const StoredTrace& trace);

}  // namespace accelkit
