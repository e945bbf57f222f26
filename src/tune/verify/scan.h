// A pass over the files of a comparison, on all cores and in constant memory.
#pragma once

#include <complex>
#include <vector>

#include "tune/verify/operands.h"
#include "tune/verify/tally.h"

namespace accelkit::tune::verify {

struct Element {
  uint64_t index;
  std::complex<long double> output;
  std::complex<long double> golden;
  double allowed;
};

// The same on any number of cores. The sums mean nothing unless `not_finite` is all zero.
struct Measures {
  NotFinite not_finite;
  Excess excess;
  Variation variation;  // only where the tolerance has a type's precision
  Spread output;        // these two only where there is a baseline
  Spread baseline;
  std::vector<Element> worst;  // worst first, and none that is exact
};

Measures scan(const Operands& operands, Tolerance tolerance);

}  // namespace accelkit::tune::verify
