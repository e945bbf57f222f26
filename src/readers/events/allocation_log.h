#pragma once

#include <functional>
#include <set>
#include <vector>

#include "model/trace.h"

namespace accelkit {

// Pairs allocations with releases where recording may have begun after the program did.
class AllocationLog {
 public:
  struct Change {
    int64_t time = 0;
    bool allocates = false;
    int64_t device = no_value;   // the source's key
    int64_t address = no_value;  // Without one, a release ends the latest block of its size.
    int64_t bytes = no_value;
    int64_t total = no_value;  // in use on the device after the change
  };
  struct Block {
    Interval life;
    int64_t bytes;
    int64_t device;
    bool is_released = true;  // If not, it lasts to the recording's end.
  };
  using Visitor = std::function<void(const Block&)>;

  void add(const Change& change);
  void mark_as_host(int64_t device) { hosts_.insert(device); }

  // Visits each block of device memory. What the totals hold beyond the recorded blocks is made of
  // further blocks, of the sizes by which it grows and shrinks.
  void for_each_block(Interval recording, const Visitor& visit);

 private:
  std::vector<Change> changes_;
  std::set<int64_t> hosts_;
};

}  // namespace accelkit
