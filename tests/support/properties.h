// What the property tests share.
#pragma once

#include <rapidcheck.h>

#include "model/memory_budget.h"

namespace accelkit {

inline int pick(int below) {
  return *rc::gen::resize(100, rc::gen::inRange(0, below));
}

// While one exists, a slice has a few events and a block two. Half of the time all go to disk.
class TinySlices {
 public:
  TinySlices() { set_memory_budget(pick(2) == 0 ? 0 : 16'000); }
  TinySlices(const TinySlices&) = delete;
  TinySlices& operator=(const TinySlices&) = delete;
  ~TinySlices() { set_memory_budget(usual_); }

 private:
  size_t usual_ = memory_budget();
};

}  // namespace accelkit
