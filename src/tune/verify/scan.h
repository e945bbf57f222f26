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

// The measures do not depend on the number of cores. Their sums mean nothing unless `not_finite` is
// all zero.
struct Measures {
  NotFinite not_finite;
  Excess excess;
  Variation variation;  // This is measured only if the tolerance has a type's precision.
  Spread output;        // The two spreads are measured only if there is a baseline.
  Spread baseline;
  std::vector<Element> worst;  // The worst element comes first, and exact ones are left out.
};

Measures scan(const Operands& operands, Tolerance tolerance);

}  // namespace accelkit::tune::verify
