// One pass over the files of a comparison, on all cores and in constant memory.
#pragma once

#include <vector>

#include "tune/verify/operands.h"
#include "tune/verify/tally.h"

namespace accelkit::tune::verify {

struct Element {
  uint64_t index;
  long double output;
  long double golden;
};

struct NotFinite {
  uint64_t output = 0;
  uint64_t golden = 0;
  uint64_t baseline = 0;
};

// The same on any number of cores. The sums mean nothing unless all elements are finite.
struct Measures {
  NotFinite not_finite;
  Excess excess;
  Spread output;  // these two only where there is a baseline
  Spread baseline;
  std::vector<Element> worst;  // worst first, and none that is exact
};

Measures scan(const Operands& operands, Tolerance tolerance);

}  // namespace accelkit::tune::verify
